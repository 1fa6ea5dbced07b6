"""The frontier, in three orders that take turns.

*Nearest* is breadth first, but counts only the steps that are not known to be reversible, so that little is
spent behind a blunder. *Richest* follows the rewards. *Rarest* prefers features that have seldom been seen,
as width-based search does (Lipovetzky and Geffner 2012).
"""

import numpy as np

from mctsplan.model.interface import invoke
from mctsplan.native.bits import mix
from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.search.best_first.scan import is_open
from mctsplan.search.core.tree import find_bucket
from mctsplan.search.data.best_first import COUNT_SLOTS, NEAREST, ORDERS, RAREST, RICHEST
from mctsplan.search.data.core import NONE
from mctsplan.search.data.search import Search

_TURNS = NEAREST, RICHEST, RAREST, RICHEST
"""Where rewards are all alike, the richest are the nearest."""
_DEPTH_WEIGHT, _TIE_BREAK = 1e-3, 1e-8


@kernel
def count_features(search: Search) -> float:
    """Count the features of the model's state, and return how rare they are."""
    model, counts, rarity = search.model, search.best_first.feature_counts, 0.0
    if model.feature_count:
        invoke(model, model.describe)
    for number in range(model.feature_count):
        slot = mix(mix(number) ^ int(np.float64(model.features[number]).view(np.int64))) & (COUNT_SLOTS - 1)
        counts[slot] += 1
        rarity += 1 / counts[slot]
    return rarity


@entry
def queue_frontier(search: Search) -> None:
    graph = search.best_first
    graph.node = NONE
    for order in range(ORDERS):
        graph.queue_lengths[order] = 0
    for slot in range(COUNT_SLOTS * (graph.has_counters and not graph.by_position)):
        graph.position_counts[slot] = 0
    for place in range(graph.count):
        queue(search, graph.order[place])


@kernel
def queue(search: Search, index: int) -> None:
    """Queue a listed node, if it is open."""
    graph, label = search.best_first, search.best_first.labels[index]
    distance = float(label.distance)
    if graph.has_counters and not graph.by_position:  # no state recurs, so put off the positions that do
        slot = mix(label.position) & (COUNT_SLOTS - 1)
        distance, graph.position_counts[slot] = graph.position_counts[slot], graph.position_counts[slot] + 1
        distance += is_expanded(
            search, label.position
        )  # the others may lie behind a way that time has opened
    if is_open(search, index):
        distance += _DEPTH_WEIGHT * label.depth
        excess, scale = label.gain - graph.usual_reward * label.depth, abs(graph.usual_reward) or 1.0
        push(search, NEAREST, distance, index)
        push(search, RICHEST, _TIE_BREAK * scale * distance - excess, index)
        push(search, RAREST, _TIE_BREAK * distance - label.rarity, index)


@inlined
def is_expanded(search: Search, position: int) -> bool:
    index = search.tree.buckets[find_bucket(search.tree, position)]
    return index != NONE and search.tree.nodes[index].tried > 0


@kernel
def next_open(search: Search) -> int:
    """The next node to expand, or NONE. All queues hold the same nodes, so one is empty only if all are."""
    graph = search.best_first
    graph.turn += 1
    order = _TURNS[graph.turn % len(_TURNS)]
    while graph.queue_lengths[order]:
        index = pop(search, order)
        if is_open(search, index):
            return index
    return NONE


@kernel
def push(search: Search, order: int, priority: float, index: int) -> None:
    graph = search.best_first
    heap, place = graph.queues + order, graph.queue_lengths[order]
    graph.queue_lengths[order] += 1
    while place and heap[(place - 1) // 2 * ORDERS].priority > priority:
        item, above = heap[place * ORDERS], heap[(place - 1) // 2 * ORDERS]
        item.priority, item.node, place = above.priority, above.node, (place - 1) // 2
    heap[place * ORDERS].priority, heap[place * ORDERS].node = priority, index


@kernel
def pop(search: Search, order: int) -> int:
    graph = search.best_first
    graph.queue_lengths[order] -= 1
    heap, length = graph.queues + order, graph.queue_lengths[order]
    top, last, place = heap[0].node, heap[length * ORDERS], 0
    while 2 * place + 1 < length:
        below = 2 * place + 1
        below += below + 1 < length and heap[(below + 1) * ORDERS].priority < heap[below * ORDERS].priority
        item, child = heap[place * ORDERS], heap[below * ORDERS]
        if child.priority >= last.priority:
            break
        item.priority, item.node, place = child.priority, child.node, below
    heap[place * ORDERS].priority, heap[place * ORDERS].node = last.priority, last.node
    return top
