"""Evaluation: what the rest of a simulation is worth, by a rollout, a leaf value or both."""

from mctsplan.model.interface import GOING, HALTED, TERMINATED, invoke, load_state, save_state
from mctsplan.native.intrinsics import call
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.core.script import complete_script, draw_script
from mctsplan.search.core.tree import bring_model_to_leaf
from mctsplan.search.data.search import Search

_FORK = -(2**40)
"""The handle of the state from which several rollouts start."""


@inlined
def evaluate(search: Search) -> None:
    """Set the model's returns to those from the end of the path."""
    bring_model_to_leaf(search)
    if search.settings.rollouts > 1 and search.model.status == GOING:
        average_rollouts(search)
    else:
        roll_out_and_value(search)


@kernel
def average_rollouts(search: Search) -> None:
    """A rollout that the budget cuts short counts only if it is the first."""
    model, simulation, player, count = search.model, search.simulation, search.model.player, 0
    save_state(model, simulation.fork, _FORK)
    while count == 0 or (count < search.settings.rollouts and not simulation.cut):
        if count:
            load_state(model, simulation.fork)
            model.status, model.player = GOING, player
        roll_out_and_value(search)
        if count == 0 or not simulation.cut:
            for seat in range(model.players):
                simulation.totals[seat] = model.returns[seat] + (simulation.totals[seat] if count else 0.0)
            count += 1
    for seat in range(model.players):
        model.returns[seat] = simulation.totals[seat] / count


@inlined
def roll_out_and_value(search: Search) -> None:
    model, simulation = search.model, search.simulation
    for player in range(model.players):
        model.returns[player] = 0.0
    model.weight, model.stop = 1.0, simulation.depth

    end = min(simulation.limit, simulation.depth + simulation.rollout_steps)
    if not simulation.descends:
        call(search.hooks.resume, search)
    elif model.scripted and model.status == GOING and not search.hooks.roll_out:
        draw_script(search, simulation.depth, end)
    roll_out(search, end)

    simulation.length = model.stop
    search.progress.bounded |= model.stop >= search.settings.horizon and model.status == GOING
    simulation.cut = simulation.cut or model.status == HALTED or (model.status == GOING and model.stop < end)
    if model.status != TERMINATED and model.values_leaves:
        if search.hooks.value_leaf:
            call(search.hooks.value_leaf, search)
        else:
            invoke(model, model.value_leaf)
        for player in range(model.players):
            model.returns[player] += model.weight * model.rewards[player]


@inlined
def roll_out(search: Search, end: int) -> None:
    """Continue the rollout up to depth `end`, as far as the budget allows."""
    model, progress = search.model, search.progress
    steps = min(end - model.stop, progress.step_limit - progress.steps)
    if model.status == GOING and steps > 0:
        model.start, model.stop = model.stop, model.stop + steps
        if search.hooks.roll_out:
            call(search.hooks.roll_out, search)
            return
        if model.scripted:
            complete_script(model)
        invoke(model, model.roll_out)
        progress.steps += model.stop - model.start
