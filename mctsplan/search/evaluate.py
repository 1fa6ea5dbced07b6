"""Evaluation: what the rest of a simulation is worth, by a rollout, a leaf value or both."""

from mctsplan.model.port import GOING, HALTED, TERMINATED, invoke
from mctsplan.native.jit import inlined
from mctsplan.search.data import BELLMAN, DESCENT, NONE, Search
from mctsplan.search.script import complete_script, improvise


@inlined
def evaluate(search: Search) -> None:
    """Set the port's returns to those from the end of the path."""
    port, walk, settings, progress = search.port, search.walk, search.settings, search.progress
    for player in range(port.players):
        port.returns[player] = 0.0
    port.weight = 1.0
    port.start = port.stop = walk.depth

    wanted = min(walk.limit - walk.depth, settings.rollout_steps)
    if settings.backup == BELLMAN and walk.leaf != NONE and not (settings.estimates and walk.added):
        wanted = 0  # the graph has a value for this state
    allowed = min(wanted, progress.step_limit - progress.steps)
    if port.status == GOING and allowed > 0:
        port.stop += allowed
        if port.scripted:
            if walk.kind == DESCENT:
                improvise(search, port.start, port.stop)
            complete_script(port)
        invoke(port, port.roll_out)
        progress.steps += port.stop - port.start

    walk.length = port.stop
    walk.cut = walk.cut or port.status == HALTED or (port.status == GOING and allowed < wanted)
    if port.status != TERMINATED and port.values_leaves:
        invoke(port, port.value_leaf)
        for player in range(port.players):
            port.returns[player] += port.weight * port.rewards[player]
