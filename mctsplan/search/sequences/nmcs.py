"""Nested Monte-Carlo search (Cazenave 2009).

A level tries each legal action with a search of the level below, plays the next action of the best sequence
that it has seen, and repeats. Below the lowest level is a rollout.
"""

import numpy as np

from mctsplan.model.interface import GOING, HALTED, invoke, load_state, save_state
from mctsplan.native.intrinsics import address_of, copy
from mctsplan.native.jit import entry, kernel
from mctsplan.search.data.search import Search
from mctsplan.search.data.sequences import DEEPEST_NESTING, REPLAY, ROLLOUT
from mctsplan.search.sequences.finish import (
    credit_first_action,
    find_ceiling,
    finish,
    keep_better,
    keep_script_if_best,
    reaches,
)
from mctsplan.search.sequences.nested import NestedSearch
from mctsplan.search.sequences.play import (
    is_open,
    play_out,
    replay_best,
    rewind_sequence,
    steps_allowed,
    take,
)


@kernel
def begin(search: Search) -> None:
    """Play the action that is next to be tried, and the first of each level below."""
    nest, search.simulation.descends = search.nest, False
    search.sequences.kind = (
        REPLAY if search.sequences.best.length and not search.sequences.valued else ROLLOUT
    )
    if not search.sequences.valued:
        nest.top = max(search.settings.sequences.levels, 1) - 1
        restart(search)
        nest.ceiling = find_ceiling(search)
    if search.sequences.kind == REPLAY:
        return
    resume(search)
    while steps_allowed(search):
        play(search, nest.moves[nest.active * search.model.action_count + nest.levels[nest.active].done])
        if nest.active == 0 or not is_open(search) or is_hopeless(search):
            return
        nest.active -= 1
        nest.levels[nest.active].best.length = 0
        start_level_here(search)


@kernel
def finish_simulation(search: Search) -> None:
    model, nest, replays = search.model, search.nest, search.sequences.kind == REPLAY
    if replays:
        replay_best(search)
    elif not search.simulation.cut and is_open(search) and is_hopeless(search):
        search.progress.simulations += 1
        move_on(search)
        return
    else:
        play_out(search, 0)
    length = model.stop
    if finish(search):
        credit_first_action(search)
        keep_script_if_best(search, nest.levels[nest.active].best, length)
        if not replays:
            move_on(search)


@kernel
def move_on(search: Search) -> None:
    """Once a level has tried every action it plays one, and once it reaches the end it reports upwards."""
    nest = search.nest
    while True:
        level = nest.levels[nest.active]
        level.done += 1
        if level.done < level.action_count:
            return
        if level.depth + 1 < level.best.length:
            resume(search)
            if steps_allowed(search):
                play(search, level.best.actions[level.depth])
                if search.model.status != HALTED:
                    start_level_here(search)
            level.done = 0
            return
        if nest.active == nest.top:
            nest.top = (
                nest.top if search.settings.sequences.levels else min(nest.top + 1, DEEPEST_NESTING - 1)
            )
            restart(search)
            return
        nest.active += 1
        keep_better(search, nest.levels[nest.active].best, level.best)


@kernel
def restart(search: Search) -> None:
    nest = search.nest
    nest.active = nest.top
    nest.levels[nest.top].best.length = 0
    rewind_sequence(search.model)
    start_level_here(search)


@kernel
def start_level_here(search: Search) -> None:
    """Make the present state the one whose actions the active level tries."""
    model, nest = search.model, search.nest
    level = nest.levels[nest.active]
    save_state(model, nest.states + nest.active * model.state_words, -1 - nest.active)
    invoke(model, model.list_legal)
    copy(nest.moves + nest.active * model.action_count, model.legal, model.legal_count)
    level.action_count, level.done = model.legal_count, 0
    level.depth, level.gain, level.weight = model.stop, model.returns[0], model.weight


@kernel
def resume(search: Search) -> None:
    model, nest = search.model, search.nest
    level = nest.levels[nest.active]
    load_state(model, nest.states + nest.active * model.state_words)
    model.stop, model.returns[0], model.weight, model.status = level.depth, level.gain, level.weight, GOING


@kernel
def play(search: Search, action: int) -> None:
    search.model.script[search.model.stop] = action
    take(search, action)


@kernel
def is_hopeless(search: Search) -> bool:
    best = search.nest.levels[search.nest.active].best
    return best.length > 0 and reaches(best.value, find_ceiling(search))


@entry
def _set_hooks(search: Search) -> None:
    search.hooks.begin, search.hooks.finish = address_of(begin, search), address_of(finish_simulation, search)


class NmcsSearch(NestedSearch):
    """Nested Monte-Carlo search."""

    set_hooks = _set_hooks

    def prepare(self, moves: int) -> None:
        super().prepare(moves)
        model, nest = self.search.model, self.search.nest
        self.buffers.provide(nest, "states", (DEEPEST_NESTING, model.state_words), np.int64)
        self.buffers.provide(nest, "moves", (DEEPEST_NESTING, model.action_count), np.int64)
