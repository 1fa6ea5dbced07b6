"""Simulated annealing beside a beam search. Each gets a short trial, and the better one goes next.

Annealing wins where a small change leaves the rest of a sequence useful, as in a schedule or a tour. The beam
wins where it does not, as in many puzzles.
"""

import math

import numpy as np

from mctsplan.native.intrinsics import address_of, copy
from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.search.annealing.annealer import adopt_script, try_move
from mctsplan.search.data.annealing import (
    ANNEALING,
    ANNEALING_TRIAL,
    BEAM,
    BEAM_TRIAL,
    CHECKPOINTS,
    EDITS,
    POLISHING,
    REPAIRS,
    Move,
)
from mctsplan.search.data.search import Search
from mctsplan.search.sequences import trees
from mctsplan.search.sequences.checkpoints import provide_checkpoints
from mctsplan.search.sequences.play import budget_used, play_out, rewind_sequence
from mctsplan.search.sequences.prune import close

_TRIAL_SHARE = 0.08
_BEAM_END = 0.6
"""A beam gains little from the last doubling of its budget, and annealing often improves on its answer."""
_HOT, _COLD = 0.04, 0.0005
_MOVE = np.dtype(Move)


@inlined
def is_beam(search: Search) -> bool:
    return search.annealing.stage in (BEAM_TRIAL, BEAM)


@kernel
def begin(search: Search) -> None:
    own = search.annealing
    if search.sequences.valued and own.end <= budget_used(search) and own.end < 1:
        begin_next_stage(search)
    if is_beam(search):
        trees.begin(search)
        search.nest.levels[0].end = own.end
    else:
        search.simulation.descends = False


@kernel
def begin_next_stage(search: Search) -> None:
    own, best, used = search.annealing, search.sequences.best, budget_used(search)
    if own.stage == BEAM_TRIAL:
        own.stage, own.end, own.beam_value = ANNEALING_TRIAL, used + _TRIAL_SHARE, best.value
    elif own.stage == BEAM:
        own.stage, own.end, own.hot = POLISHING, 1.0, math.sqrt(own.hot * own.cold)
    elif own.own_value > own.beam_value:
        own.stage, own.end = ANNEALING, 1.0
    else:
        own.stage, own.end = BEAM, _BEAM_END
        root = search.tree.nodes[search.tree.root]
        for index in range(root.first_edge, root.first_edge + root.tried):
            close(search.tree, index)
        search.tree.has_litter, search.progress.full = True, False
        trees.reopen_root(search)
    own.began, own.tried, own.has_start = min(used, own.end - 1e-9), 0, False


@kernel
def finish_simulation(search: Search) -> None:
    own, model, best = search.annealing, search.model, search.sequences.best
    if is_beam(search):
        trees.finish_simulation(search)
    elif own.has_start:
        try_move(search)
    elif own.stage == ANNEALING_TRIAL:  # from the beam's best, it would win by any small gain
        rewind_sequence(model)
        play_out(search, 0)
        if not search.simulation.cut:
            adopt_script(search, 0, model.stop)
    else:
        copy(model.script, best.actions, best.length)
        adopt_script(search, 0, best.length)


@entry
def _set_hooks(search: Search) -> None:
    search.hooks.begin, search.hooks.finish = address_of(begin, search), address_of(finish_simulation, search)


class AnnealingSearch(trees.SequenceTreeSearch):
    """Local search over the sequence, with moves that need nothing but the model's rules."""

    set_hooks = _set_hooks

    def prepare(self, moves: int) -> None:
        super().prepare(moves)
        own, model, provide = self.search.annealing, self.search.model, self.buffers.provide
        own.stage, own.end, own.own_value, own.temperature = BEAM_TRIAL, _TRIAL_SHARE, -math.inf, 0.0
        own.hot, own.cold, own.move_count = _HOT, _COLD, EDITS * (REPAIRS if model.masked else 1)
        provide(own, "moves", own.move_count, _MOVE)
        provide_checkpoints(self.buffers, own.checkpoints, CHECKPOINTS, model.state_words)
        provide(own, "keys", CHECKPOINTS, np.int64)
        provide(own, "waiting", self.search.settings.horizon, np.int32)
        provide(own, "marks", model.action_count, np.int64)
        provide(own, "lags", 2)
        provide(own, "slacks", 2)
