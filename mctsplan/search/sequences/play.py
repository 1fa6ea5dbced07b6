"""Playing a sequence to its end. The model's returns, weight and stop count from the root throughout."""

from mctsplan.model.interface import ASK, GOING, HALTED, ModelInterface, invoke, rewind
from mctsplan.native.effort import watch
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.core.script import complete_script
from mctsplan.search.data.search import Search

_STRETCH = 64
"""The most steps between two chances to look at the clock."""


@kernel
def budget_used(search: Search) -> float:
    progress = search.progress
    counted = max(progress.simulations / progress.simulation_limit, progress.steps / progress.step_limit)
    return max(counted, search.model.effort._clock)


@kernel
def rewind_sequence(model: ModelInterface) -> None:
    rewind(model)
    model.returns[0], model.weight, model.stop = 0.0, 1.0, 0


@kernel
def take(search: Search, action: int) -> None:
    """Play an action that is known to be legal."""
    model = search.model
    model.action = action
    invoke(model, model.step)
    model.returns[0] += model.weight * model.rewards[0]
    model.weight *= model.discount
    model.stop += 1
    search.progress.steps += 1


@inlined
def is_open(search: Search) -> bool:
    """Whether the sequence has reached neither the end of the episode nor the horizon."""
    return search.model.status == GOING and search.model.stop < search.settings.horizon


@kernel
def steps_allowed(search: Search) -> int:
    """How far to play before asking again; 0 at the end of the sequence, or of the budget."""
    model, progress, valued = search.model, search.progress, search.sequences.valued
    if not is_open(search):
        search.simulation.cut = model.status == HALTED
        return 0
    steps = min(_STRETCH - model.stop % _STRETCH, search.settings.horizon - model.stop)
    if progress.steps >= progress.pause_at and steps == _STRETCH and model.stop:
        watch(model.effort)
    if valued or not search.settings.must_end:
        steps = 0 if valued and model.effort._clock >= 1 else min(steps, progress.step_limit - progress.steps)
    search.simulation.cut = steps <= 0
    return max(steps, 0)


@kernel
def play_out(search: Search, given: int) -> None:
    """Follow the script up to depth `given` where it is legal, and the rollout policy from there."""
    steps = steps_allowed(search)
    while steps:
        play_stretch(search, steps, given)
        steps = steps_allowed(search)


@inlined
def play_stretch(search: Search, steps: int, given: int) -> None:
    model = search.model
    model.start, model.stop = model.stop, model.stop + steps
    for depth in range(max(model.start, given), model.stop):
        model.script[depth] = ASK
    complete_script(model)
    invoke(model, model.roll_out)
    search.progress.steps += model.stop - model.start


@kernel
def replay_best(search: Search) -> None:
    """Play what is left of the last decision's best sequence."""
    best = search.sequences.best
    copy(search.model.script, best.actions, best.length)
    play_out(search, best.length)
