"""Transition matrices for the references that put a continuous state on a grid."""

import numpy as np


def normal_steps(grid, means, deviation):
    """Return the chance of each point of an even grid (columns) after a normal step to each mean (rows)."""
    density = np.exp(-0.5 * ((grid - np.asarray(means)[..., None]) / deviation) ** 2)
    return density / density.sum(axis=-1, keepdims=True)
