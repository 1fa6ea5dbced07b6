"""Playing a sequence to its end. The port's returns, weight and stop count from the root throughout."""

from mctsplan.model.port import ASK, GOING, HALTED, Port, invoke, rewind
from mctsplan.native.effort import watch
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data import Search
from mctsplan.search.script import complete_script

_STRETCH = 64
"""The most steps between two chances to look at the clock."""


@kernel
def budget_used(search: Search) -> float:
    progress = search.progress
    counted = max(progress.simulations / progress.simulation_limit, progress.steps / progress.step_limit)
    return max(counted, search.port.effort._clock)


@kernel
def set_out(port: Port) -> None:
    rewind(port)
    port.returns[0], port.weight, port.stop = 0.0, 1.0, 0


@kernel
def take(search: Search, action: int) -> None:
    """Play an action that is known to be legal."""
    port = search.port
    port.action = action
    invoke(port, port.step)
    port.returns[0] += port.weight * port.rewards[0]
    port.weight *= port.discount
    port.stop += 1
    search.progress.steps += 1


@inlined
def is_open(search: Search) -> bool:
    """Whether the sequence has reached neither the end of the episode nor the horizon."""
    return search.port.status == GOING and search.port.stop < search.settings.horizon


@kernel
def steps_allowed(search: Search) -> int:
    """How far to play before asking again; 0 at the end of the sequence, or of the budget."""
    port, progress, valued = search.port, search.progress, search.climb.valued
    if not is_open(search):
        search.walk.cut = port.status == HALTED
        return 0
    steps = min(_STRETCH - port.stop % _STRETCH, search.settings.horizon - port.stop)
    if progress.steps >= progress.pause_at and steps == _STRETCH and port.stop:
        watch(port.effort)
    if valued or not search.settings.must_end:
        steps = 0 if valued and port.effort._clock >= 1 else min(steps, progress.step_limit - progress.steps)
    search.walk.cut = steps <= 0
    return max(steps, 0)


@kernel
def play_out(search: Search, given: int) -> None:
    """Follow the script up to depth `given` where it is legal, and the rollout policy from there."""
    port = search.port
    steps = steps_allowed(search)
    while steps:
        port.start, port.stop = port.stop, port.stop + steps
        for depth in range(max(port.start, given), port.stop):
            port.script[depth] = ASK
        complete_script(port)
        invoke(port, port.roll_out)
        search.progress.steps += port.stop - port.start
        steps = steps_allowed(search)


@kernel
def play_carried(search: Search) -> None:
    """Play what is left of the last decision's best sequence."""
    best = search.climb.best
    copy(search.port.script, best.actions, best.length)
    play_out(search, best.length)
