"""Evaluation: what the rest of a simulation is worth, by a rollout, a leaf value or both."""

from mctsplan.model.port import GOING, HALTED, TERMINATED, invoke, load_state, rewind, save_state
from mctsplan.native.intrinsics import call
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data import BELLMAN, DESCENT, Search
from mctsplan.search.script import complete_script, improvise
from mctsplan.search.tree import arrive

_FORK = -(2**40)
"""The handle of the state from which several rollouts start."""


@inlined
def evaluate(search: Search) -> None:
    """Set the port's returns to those from the end of the path."""
    arrive(search)
    if search.settings.rollouts > 1 and search.port.status == GOING:
        average_rollouts(search)
    else:
        play_on(search)


@kernel
def average_rollouts(search: Search) -> None:
    """One that the budget cuts short counts only if it is the first."""
    port, walk, player, count = search.port, search.walk, search.port.player, 0
    save_state(port, walk.fork, _FORK)
    while count == 0 or (count < search.settings.rollouts and not walk.cut):
        if count:
            load_state(port, walk.fork)
            port.status, port.player = GOING, player
        play_on(search)
        if count == 0 or not walk.cut:
            for seat in range(port.players):
                walk.totals[seat] = port.returns[seat] + (walk.totals[seat] if count else 0.0)
            count += 1
    for seat in range(port.players):
        port.returns[seat] = walk.totals[seat] / count


@inlined
def play_on(search: Search) -> None:
    port, walk, settings = search.port, search.walk, search.settings
    for player in range(port.players):
        port.returns[player] = 0.0
    port.weight, port.stop = 1.0, walk.depth

    end = min(walk.limit, walk.depth + settings.rollout_steps)
    if settings.backup == BELLMAN and not (settings.estimates and (walk.added > 0 or walk.lost)):
        end = walk.depth  # the graph values this state
    if walk.kind != DESCENT:
        skip_shared_steps(search)
    elif port.scripted and port.status == GOING and not search.slots.roll_out:
        improvise(search, walk.depth, end)
    roll_out(search, end)

    walk.length = port.stop
    walk.cut = walk.cut or port.status == HALTED or (port.status == GOING and port.stop < end)
    if port.status != TERMINATED and port.values_leaves:
        if search.slots.value_leaf:
            call(search.slots.value_leaf, search)
        else:
            invoke(port, port.value_leaf)
        for player in range(port.players):
            port.returns[player] += port.weight * port.rewards[player]


@inlined
def roll_out(search: Search, end: int) -> None:
    """Play on from where the last stretch stopped to depth `end`, as far as the budget allows."""
    port, progress = search.port, search.progress
    steps = min(end - port.stop, progress.step_limit - progress.steps)
    if port.status == GOING and steps > 0:
        port.start, port.stop = port.stop, port.stop + steps
        if search.slots.roll_out:
            call(search.slots.roll_out, search)
            return
        if port.scripted:
            complete_script(port)
        invoke(port, port.roll_out)
        progress.steps += port.stop - port.start


@kernel
def skip_shared_steps(search: Search) -> None:
    """Start a variation at the last checkpoint that it shares, saving any that are due on the way."""
    port, climb = search.port, search.climb
    wanted = search.walk.shared // climb.stride
    reached = min(wanted, climb.saved)
    if reached:
        load_state(port, climb.states + reached * port.state_words)
        port.returns[0], port.weight = climb.returns[reached], climb.weights[reached]
        port.stop, port.luck._state = reached * climb.stride, climb.luck[reached]
        port.status = GOING
    else:
        rewind(port)
    for checkpoint in range(reached + 1, wanted + 1):
        roll_out(search, checkpoint * climb.stride)
        if port.status != GOING or port.stop < checkpoint * climb.stride:
            return
        save_state(port, climb.states + checkpoint * port.state_words, -checkpoint)
        climb.returns[checkpoint], climb.weights[checkpoint] = port.returns[0], port.weight
        climb.saved, climb.luck[checkpoint] = checkpoint, port.luck._state
