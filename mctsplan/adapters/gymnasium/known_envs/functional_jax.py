"""Gymnasium's environments in JAX, whose generator is a key."""

from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.known_envs.profile import EnvProfile


class FunctionalJax(EnvProfile):
    reveals = "all of its state, such as a card that lies face down"
    hidden = ("rng",)

    def conceals(self, core: Any) -> bool:
        return True

    def redraw(self, core: Any, generator: np.random.Generator) -> None:
        import jax

        core.rng = jax.random.PRNGKey(int(generator.integers(2**31)))
