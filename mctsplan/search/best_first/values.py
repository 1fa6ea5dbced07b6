"""The values of a scanned graph, and the plan that they give.

A node's value depends on the steps that remain, so it is found for each *delay*: the steps by which an
arrival comes after the earliest. With a delay for every step of the horizon this is exact. A large graph
gets fewer, and a line that is delayed further counts as unknown.
"""

import math

from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.search.best_first.scan import ends_episode, has_untried, is_listed
from mctsplan.search.data.best_first import ROOT
from mctsplan.search.data.core import NONE, SOONER
from mctsplan.search.data.search import Search

_TIMING = 1e-7
"""Values that differ by less than this share differ only in when their rewards come."""


@entry
def find_values(search: Search) -> None:
    """Set the edges' values, the leader and the plan."""
    tree, graph = search.tree, search.best_first
    graph.unknown[graph.horizon] = 0.0
    for time in range(graph.horizon - 1, -1, -1):
        reward = min(graph.usual_reward, 0.0) if time < graph.steps_left else 0.0
        graph.unknown[time] = reward + search.model.discount * SOONER * graph.unknown[time + 1]
    for delay in range(graph.delays, -1, -1):
        for place in range(graph.count - 1, -1, -1):
            index = graph.order[place]
            node, time = tree.nodes[index], graph.labels[index].depth + delay
            if time < graph.horizon:
                top = graph.unknown[time] if has_untried(search, index) else -math.inf
                for edge in range(node.first_edge, node.first_edge + node.tried):
                    value = tree.edges[edge].q = value_at(search, edge, time)
                    top = max(top, value)
                graph.values[delay * graph.count + place] = top

    trace_plan(search, choose(search, 0.0))
    if graph.has_traps and graph.is_patient and not graph.plan_ends:  # a gain may lead into a dead end
        trace_plan(search, choose(search, _TIMING))


@inlined
def is_failure(search: Search, edge: int) -> bool:
    """Whether an ending with a penalty is put off, since a goal may yet be found.

    That lasts only until the steps so far have cost as much as the penalty, for it may be the goal's own.
    """
    graph = search.best_first
    return graph.is_patient and graph.rewards[edge] < (graph.decisions + 1) * min(graph.usual_reward, 0.0)


@inlined
def is_valued(search: Search, index: int, time: int) -> bool:
    graph = search.best_first
    return (
        time < graph.horizon and is_listed(search, index) and time - graph.labels[index].depth <= graph.delays
    )


@inlined
def value_at(search: Search, edge: int, time: int) -> float:
    graph, child = search.best_first, search.tree.edges[edge].child
    later = graph.unknown[time + 1]
    if is_valued(search, child, time + 1):
        label = graph.labels[child]
        later = graph.values[(time + 1 - label.depth) * graph.count + label.place]
    elif ends_episode(search, edge) and not is_failure(search, edge):
        later = 0.0
    return graph.rewards[edge] + search.model.discount * SOONER * later


@kernel
def choose(search: Search, tolerance: float) -> int:
    """Of the root's best edges, prefer one that gives nothing up, then one towards most of the frontier."""
    tree, graph, root = search.tree, search.best_first, search.tree.nodes[search.best_first.root]
    top = -math.inf
    for edge in range(root.first_edge, root.first_edge + root.tried):
        top = max(top, tree.edges[edge].q)
    chosen, best = NONE, (False, -math.inf, 0)
    for edge in range(root.first_edge, root.first_edge + root.tried):
        child, share = tree.edges[edge].child, graph.shares[edge - root.first_edge]
        can_return = is_listed(search, child) and graph.labels[child].reaches & ROOT > 0
        # Waiting is of no use where nothing more can be learned.
        is_safe = child >= 0 if graph.is_full else can_return or share == graph.open_count > 0
        merit = is_safe, tree.edges[edge].q, share
        if tree.edges[edge].q >= top - tolerance * abs(top) and (chosen == NONE or merit > best):
            chosen, best = edge, merit
    return chosen


@kernel
def trace_plan(search: Search, first: int) -> None:
    tree, graph, edge = search.tree, search.best_first, first
    graph.leader, graph.plan_length, graph.plan_ends = first, 0, False
    while edge != NONE:
        graph.plan[graph.plan_length] = tree.edges[edge].action
        time = graph.plan_length = graph.plan_length + 1
        graph.plan_ends = ends_episode(search, edge) and not is_failure(search, edge)
        child, edge = tree.edges[edge].child, NONE
        if is_valued(search, child, time):
            node = tree.nodes[child]
            top = graph.unknown[time] if has_untried(search, child) else -math.inf
            for other in range(node.first_edge, node.first_edge + node.tried):
                if value_at(search, other, time) > top:
                    edge, top = other, value_at(search, other, time)
