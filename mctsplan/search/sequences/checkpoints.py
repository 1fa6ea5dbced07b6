"""Checkpoints along a sequence of actions, which spare a variation of it the steps that it shares."""

import numpy as np

from mctsplan.model.interface import GOING, ModelInterface, load_state, save_state
from mctsplan.native.jit import kernel
from mctsplan.search.core.buffers import Buffers
from mctsplan.search.data.sequences import Checkpoint, Checkpoints
from mctsplan.search.sequences.play import rewind_sequence

_CHECKPOINT = np.dtype(Checkpoint)


def provide_checkpoints(buffers: Buffers, checkpoints: Checkpoints, count: int, state_words: int) -> None:
    buffers.provide(checkpoints, "points", count, _CHECKPOINT)
    buffers.provide(checkpoints, "states", (count, state_words), np.int64)


@kernel
def save_checkpoint(model: ModelInterface, checkpoints: Checkpoints, number: int) -> None:
    """The model must have played `number` strides."""
    point = checkpoints.points[number]
    save_state(model, checkpoints.states + number * model.state_words, -number)
    point.gain, point.weight, point.rng_state = model.returns[0], model.weight, model.env_rng._state


@kernel
def go_to_checkpoint(model: ModelInterface, checkpoints: Checkpoints, number: int) -> None:
    """Number 0 is the root, which needs no saving."""
    if number == 0:
        rewind_sequence(model)
        return
    point = checkpoints.points[number]
    load_state(model, checkpoints.states + number * model.state_words)
    model.returns[0], model.weight, model.env_rng._state = point.gain, point.weight, point.rng_state
    model.stop, model.status = number * checkpoints.stride, GOING
