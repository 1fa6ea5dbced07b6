"""Evaluation: what the rest of a simulation is worth, by a rollout, a leaf value or both."""

from mctsplan.model.interface import GOING, HALTED, TERMINATED, invoke, load_state, save_state
from mctsplan.native.intrinsics import call
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data import DESCENT, Search
from mctsplan.search.script import complete_script, improvise
from mctsplan.search.tree import arrive

_FORK = -(2**40)
"""The handle of the state from which several rollouts start."""


@inlined
def evaluate(search: Search) -> None:
    """Set the model's returns to those from the end of the path."""
    arrive(search)
    if search.settings.rollouts > 1 and search.model.status == GOING:
        average_rollouts(search)
    else:
        play_on(search)


@kernel
def average_rollouts(search: Search) -> None:
    """One that the budget cuts short counts only if it is the first."""
    model, walk, player, count = search.model, search.walk, search.model.player, 0
    save_state(model, walk.fork, _FORK)
    while count == 0 or (count < search.settings.rollouts and not walk.cut):
        if count:
            load_state(model, walk.fork)
            model.status, model.player = GOING, player
        play_on(search)
        if count == 0 or not walk.cut:
            for seat in range(model.players):
                walk.totals[seat] = model.returns[seat] + (walk.totals[seat] if count else 0.0)
            count += 1
    for seat in range(model.players):
        model.returns[seat] = walk.totals[seat] / count


@inlined
def play_on(search: Search) -> None:
    model, walk = search.model, search.walk
    for player in range(model.players):
        model.returns[player] = 0.0
    model.weight, model.stop = 1.0, walk.depth

    end = min(walk.limit, walk.depth + walk.rollout_steps)
    if walk.kind != DESCENT:
        call(search.slots.resume, search)
    elif model.scripted and model.status == GOING and not search.slots.roll_out:
        improvise(search, walk.depth, end)
    roll_out(search, end)

    walk.length = model.stop
    walk.cut = walk.cut or model.status == HALTED or (model.status == GOING and model.stop < end)
    if model.status != TERMINATED and model.values_leaves:
        if search.slots.value_leaf:
            call(search.slots.value_leaf, search)
        else:
            invoke(model, model.value_leaf)
        for player in range(model.players):
            model.returns[player] += model.weight * model.rewards[player]


@inlined
def roll_out(search: Search, end: int) -> None:
    """Play on from where the last stretch stopped to depth `end`, as far as the budget allows."""
    model, progress = search.model, search.progress
    steps = min(end - model.stop, progress.step_limit - progress.steps)
    if model.status == GOING and steps > 0:
        model.start, model.stop = model.stop, model.stop + steps
        if search.slots.roll_out:
            call(search.slots.roll_out, search)
            return
        if model.scripted:
            complete_script(model)
        invoke(model, model.roll_out)
        progress.steps += model.stop - model.start
