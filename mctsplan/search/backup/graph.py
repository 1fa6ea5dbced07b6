"""Searching a graph with Bellman backups, for problems whose states recur.

Half the simulations follow the selection rule. The others go where novelty is highest, so that distant parts
of the graph are reached on purpose.
"""

import math
from collections.abc import Iterable

import numpy as np

from mctsplan.model.interface import rewind
from mctsplan.native.intrinsics import address_of, call, copy
from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.search.backup import settling, value_iteration
from mctsplan.search.backup.bellman import count_lost, estimate_probabilities, novelty_of, refresh
from mctsplan.search.children.by_state import sample_outcome
from mctsplan.search.core.expand import expand
from mctsplan.search.core.extension import Chunk, Extension, RootSummary
from mctsplan.search.core.recommend import ranking_by, recommend
from mctsplan.search.core.returns import add_step
from mctsplan.search.core.storage import Column
from mctsplan.search.core.tree import store_visits
from mctsplan.search.data.core import MAX, NONE
from mctsplan.search.data.graph import EdgeEstimate
from mctsplan.search.data.rules import NodeRecord
from mctsplan.search.data.search import Search
from mctsplan.search.rules.records import Presenter, sqrt_log

_SHORTEST_SIMULATION = 8
_ESTIMATE = np.dtype(EdgeEstimate)


@kernel
def begin(search: Search) -> None:
    """Lengths fall off as 1/length: many simulations sample what is near, and a few go far."""
    simulation, settings, graph, rng = search.simulation, search.settings, search.graph, search.model.rng
    graph.seeks_novelty, simulation.rollout_steps = rng.random() < 0.5, 0
    if not (settings.graph.evaluates or (graph.seeks_novelty and settings.deterministic)):
        simulation.limit = min(simulation.limit, int(_SHORTEST_SIMULATION / (1.0 - rng.random())))
    rewind(search.model)


@kernel
def choose(search: Search) -> None:
    simulation = search.simulation
    simulation.edge = expand(search, search.tree.nodes[simulation.leaf])
    if simulation.edge == NONE:
        simulation.edge = refresh(search, simulation.leaf)
        lowest, highest = spread_of_values(search)
        if highest > lowest and not search.graph.seeks_novelty:
            call(search.hooks.select, search)


@inlined
def spread_of_values(search: Search) -> tuple[float, float]:
    node, lowest, highest = search.tree.nodes[search.simulation.leaf], math.inf, -math.inf
    for index in range(node.first_edge, node.first_edge + node.tried):
        lowest, highest = min(lowest, search.tree.edges[index].q), max(highest, search.tree.edges[index].q)
    return lowest, highest


@inlined
def scale_within_node(search: Search, node: NodeRecord) -> None:
    """Expectations differ far less than sampled returns do, so the node's own actions give the scale."""
    lowest, highest = spread_of_values(search)
    node.low, node.value_range, node.exploration = lowest, highest - lowest, math.sqrt(2) * node.exploration
    node.visits += 1
    node.sqrt_log_visits = sqrt_log(node.visits)


@kernel
def follow(search: Search) -> None:
    """Visits count at once, so that a simulation cannot go round a cycle for ever."""
    tree, simulation, step = search.tree, search.simulation, search.simulation.path[search.simulation.depth]
    edge, transition = tree.edges[step.edge], search.graph.transitions[step.edge]
    may_be_stated = edge.first_outcome == NONE or tree.outcomes[edge.first_outcome].stated_probability > 0
    # Where the model states probabilities, every other draw is even, so that rare outcomes are met.
    seeks_outcomes = may_be_stated and transition.uncertainty > 0 and not transition.has_lost
    search.model.env_rng._steered = seeks_outcomes and edge.visits % 2 == 1
    outcome = sample_outcome(search, step.edge, may_be_stated)
    was_lost = search.graph.was_lost = outcome == NONE
    if not was_lost:
        transition.reward_scatter += (
            search.model.rewards[0] - tree.rewards[outcome * search.model.players]
        ) ** 2
    tree.nodes[step.node].visits += 1
    store_visits(edge, edge.visits + 1)
    transition.has_lost |= was_lost
    estimate_probabilities(search, step.edge)
    is_unknown = simulation.added > 0 or was_lost  # the graph values any other state
    simulation.rollout_steps = search.settings.rollout_steps * (
        search.settings.graph.evaluates and is_unknown
    )


@kernel
def back_up(search: Search) -> None:
    """A new leaf keeps its evaluation, which stands for its actions until they are tried."""
    model, simulation, graph, players = search.model, search.simulation, search.graph, search.model.players
    if search.settings.graph.evaluates and simulation.added and simulation.leaf != NONE:
        copy(graph.evaluations + simulation.leaf * players, model.returns, players)
        copy(graph.values + simulation.leaf * players, model.returns, players)
    for depth in range(simulation.depth - 1, -1, -1):
        step = simulation.path[depth]
        add_step(model, model.returns, simulation.rewards + depth * players)
        if graph.was_lost and depth == simulation.depth - 1:
            count_lost(search, step.edge, model.returns[search.tree.nodes[step.node].player])
        refresh(search, step.node)


@inlined
def estimate_in_graph(search: Search, index: int, caution: float) -> float:
    return search.tree.edges[index].q - caution * search.graph.transitions[index].uncertainty


_rank = ranking_by(estimate_in_graph)


@kernel
def prefer_novel(search: Search) -> None:
    """Until some reward tells actions apart, go towards what is unknown."""
    tree, root, chosen = search.tree, search.tree.nodes[search.tree.root], search.recommendation.edge
    if search.settings.final == MAX and chosen != NONE:
        for index in range(root.first_edge, root.first_edge + root.tried):
            if tree.edges[index].q == tree.edges[chosen].q and novelty_of(search, index) > novelty_of(
                search, chosen
            ):
                chosen = index
        recommend(search, chosen)


@entry
def _set_hooks(search: Search) -> None:
    hooks = search.hooks
    hooks.begin, hooks.choose = address_of(begin, search), address_of(choose, search)
    hooks.follow, hooks.back_up = address_of(follow, search), address_of(back_up, search)
    hooks.best_edge, hooks.leader = address_of(_rank, search), address_of(prefer_novel, search)


WITHIN_NODE = Presenter("within node", scale_within_node)


class BellmanGraph(Extension):
    """Learns the transitions of the states that it visits, and values them by dynamic programming."""

    set_hooks, entries = _set_hooks, (*value_iteration.ENTRIES, *settling.ENTRIES)

    def allocate(self) -> None:
        self.buffers.provide(self.search.graph, "floor", self.search.model.players)

    def columns(self) -> Iterable[Column]:
        players = self.search.model.players
        return [
            Column("node", "graph.values", np.float64, players, 0.0, lasting=True),
            Column("node", "graph.evaluations", np.float64, players, 0.0, lasting=True),
            Column("node", "graph.novelty", np.float64, 1, 1.0, lasting=True),
            Column("edge", "graph.transitions", _ESTIMATE, 1, (math.inf, 0.0, 0.0, 0.0, False)),
        ]

    def prepare(self, moves: int) -> None:
        self._is_settled = False

    def after_chunk(self, chunk: Chunk) -> float:
        return (
            value_iteration.time_needed(self.search, chunk.time_limit) if chunk.time_limit < math.inf else 0.0
        )

    def is_settled(self) -> bool:
        self._is_settled = settling.is_settled(self.search)
        return self._is_settled

    def finish(self, deadline: float) -> None:
        progress = self.search.progress
        steps = progress.step_limit if self._is_settled else progress.steps
        value_iteration.iterate_values(self.search, steps, deadline)

    def amend(self, summary: RootSummary) -> None:
        summary.round_values()
