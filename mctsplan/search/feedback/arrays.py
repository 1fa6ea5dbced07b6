"""Laying out the arrays of the search with feedback."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.model.actions import Actions
from mctsplan.native.structs import Struct
from mctsplan.search.core.buffers import Buffers
from mctsplan.search.data.feedback import RECENT_STEPS, ActorCritic, Feedback
from mctsplan.search.perceptron import provide_perceptron

_MOST_STRETCHES, _MOST_BYTES = 2**18, 2**25
_MOST_QUADRATIC_INPUTS = 12


def provide_linear_models(buffers: Buffers, own: Feedback, actions: Actions) -> None:
    ranges = actions.high - actions.low
    provide, size, count = buffers.provide, len(ranges), own.features
    riccati, local, regulator = own.riccati, own.local, own.regulator
    inputs = riccati.inputs = (size + count) * (count > 0)
    width = riccati.width = size + 2 * count + 1
    provide(riccati, "sample", width)
    provide(riccati, "weighted", width)
    for field in ("model", "value", "next_value"):
        provide(riccati, field, (inputs + 1, width))

    provide(local, "scales", width)[:size] = 1 / np.where(ranges > 0, ranges, np.inf)
    provide(local, "costs", size + count)[:] = 1 / np.repeat([size, count], [size, count])
    provide(local, "squares", inputs)
    provide(local, "pooled", (inputs, width))

    provide(regulator, "recent", (RECENT_STEPS, width))
    for field in ("safeties", "weights"):
        provide(regulator, field, RECENT_STEPS)
    for field in ("means", "scales", "costs"):
        provide(regulator, field, width)
    provide(regulator, "moments", (inputs, width))
    terms = regulator.terms = (inputs + 1) * (inputs + 2) // 2 * (0 < inputs <= _MOST_QUADRATIC_INPUTS)
    provide(regulator, "products", terms + 1)
    provide(regulator, "equations", (terms, terms + 1))
    provide(regulator, "curvature", (inputs, inputs + 1))
    provide(regulator, "best_costs", inputs)[:] = 1.0
    provide(regulator, "gains", (size, count + 1))
    provide(regulator, "best_gains", (size, count + 1))[:, -1] = (actions.low + actions.high) / 2


def provide_learner(buffers: Buffers, learner: ActorCritic, count: int, size: int, seed: int) -> None:
    """For so many features, and so many parts of an action."""
    rng, experience, width = np.random.default_rng(seed), learner.experience, 2 * count + size
    provide_perceptron(buffers, learner.actor, count, size, rng)
    for critic in (learner.critic, learner.twin):
        provide_perceptron(buffers, critic, count + size, 1, rng)
    for field in ("centres", "variances", "inverse_spreads"):
        buffers.provide(learner, field, count)
    buffers.provide(learner, "inputs", count + size, np.float32)
    buffers.provide(learner, "slopes", size)
    experience.room = min(_MOST_STRETCHES, _MOST_BYTES // (4 * width))
    buffers.provide(experience, "numbers", (experience.room, width), np.float32)
    buffers.provide(experience, "outcomes", (experience.room, 2))


def provide_steps(buffers: Buffers, own: Feedback, rows: int, size: int, keeps: bool) -> list[NDArray[Any]]:
    """Those with a row for each step. Return the ones that are carried to the next decision."""

    def table(owner: Struct, field: str, *shape: int) -> NDArray[np.float64]:
        return (buffers.lengthen if keeps else buffers.provide)(owner, field, (rows, *shape), np.float64)

    table(own.local, "gradient", size)
    for trajectory in (own.plan, own.trial, own.leader):
        table(trajectory, "features", own.features)
        table(trajectory, "actions", size)
        table(trajectory, "rewards")
    return [
        table(own.local, "moments", own.riccati.inputs, own.riccati.width),
        table(own.local, "gains", size, own.features),
        buffers.held(own.plan, "features"),
        buffers.held(own.plan, "actions"),
    ]
