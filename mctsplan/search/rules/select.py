"""The selection phase, built around one rule so that its `score` is compiled into the loop over the edges."""

import math
import sys
from collections.abc import Callable
from typing import NamedTuple

from mctsplan.errors import ProblemError
from mctsplan.native.intrinsics import blank_on_stack, on_stack
from mctsplan.native.jit import inlined, specialised
from mctsplan.search.data.core import NONE
from mctsplan.search.data.rules import EdgeRecord, NodeRecord
from mctsplan.search.data.search import Search
from mctsplan.search.rules.compiled import Calls
from mctsplan.search.rules.records import (
    ASK_RULE,
    SKIP,
    UNTRIED,
    Presenter,
    fit_window,
    mean_by_prior,
    read_edge,
    read_node,
    set_q,
    set_visits,
)

NAN_SCORE = "The selection rule's score was NaN. It must be a number: look for 0/0, or a root or log below 0."
_LOWEST = -sys.float_info.max


class SelectOptions(NamedTuple):
    """What is fixed when the phase is compiled."""

    is_checked: bool
    reads_value: bool
    prepares: bool
    scores_untried: bool
    tries_first: bool
    """The rule's statistics mean nothing before an edge's first update, whatever else is known of it."""
    has_closed: bool
    has_pending: bool
    is_shared: bool


@inlined
def add_virtual_loss(search: Search, node: NodeRecord, edge: EdgeRecord) -> None:
    """Count other threads' simulations as losses until they end, to send this one elsewhere."""
    if edge.pending:
        loss = min(search.progress.low[node.player], edge.q)
        visits = edge.visits + edge.pending
        set_q(node, edge, edge.q + (loss - edge.q) * edge.pending / visits)
        set_visits(edge, visits)
        edge.pending = 0.0


def build_select(
    rule: Calls, presenter: Presenter, options: SelectOptions, tag: str
) -> Callable[[Search], None]:
    is_checked, reads_value, prepares, scores_untried, tries_first, has_closed, has_pending, is_shared = (
        options
    )
    score_edge, prepare, present_node, present_edge = rule.score, rule.prepare, presenter.node, presenter.edge

    def show_edge(search: Search, index: int, node: NodeRecord, edge: EdgeRecord) -> float:
        """Fill an edge's record. Return ASK_RULE, SKIP, or the edge's score."""
        if has_closed and search.tree.closed[index]:
            return SKIP
        read_edge(search, index, node, edge)
        if scores_untried:
            edge.prior = search.tree.priors[index].probability
            set_q(node, edge, edge.q if edge.visits else node.untried_q)
        if has_pending:
            edge.pending = search.tree.pending[index]
        if is_shared:
            add_virtual_loss(search, node, edge)
        verdict = present_edge(search, index, node, edge)
        if not scores_untried and verdict == ASK_RULE and edge.visits == 0:
            return UNTRIED / (1 + edge.pending)
        if tries_first and verdict == ASK_RULE and search.tree.edges[index].visits == 0:
            return UNTRIED * (1 + edge.value)
        return verdict

    show = inlined(specialised(show_edge, tag))

    def select(search: Search) -> None:
        leaf, handle = search.simulation.leaf, search.rules.selection
        first = search.tree.nodes[leaf].first_edge
        end = first + search.tree.nodes[leaf].tried
        node, edge = blank_on_stack(handle.node), blank_on_stack(handle.edge)
        read_node(search, leaf, search.simulation.depth, node)
        if reads_value:
            fit_window(search, leaf, node)
        if scores_untried:
            mean = mean_by_prior(search, leaf)
            node.untried_q = 0.0 if math.isnan(mean) else mean
        else:  # an edge can have prior, virtual or faded visits that its node lacks, and ln N must exist
            node.visits = max(node.visits, 1.0)
        present_node(search, node)
        if prepares:
            count, scratch = 0, on_stack(node)
            for index in range(first, end):
                count += show(search, index, scratch, search.rules.edges[count]) == ASK_RULE
            if count:
                prepare(search, handle, node, count)

        chosen, top, index = NONE, SKIP, first
        while index < end:  # `range` would keep a second counter
            score = show(search, index, node, edge)
            if score == ASK_RULE:
                score = score_edge(search, handle, node, edge) * 1.0
                if is_checked:
                    if math.isnan(score):
                        raise ProblemError(NAN_SCORE)
                    score = max(score, _LOWEST)  # an edge must be chosen even if all score −∞
            chosen = index if score > top else chosen
            top = score if score > top else top
            index += 1
        search.simulation.edge = chosen

    return specialised(select, tag)
