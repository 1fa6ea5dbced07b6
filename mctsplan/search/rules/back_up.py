"""The backup phase, built around one backup rule and the selection rule's `update`."""

import math
from collections.abc import Callable
from typing import NamedTuple

from mctsplan.errors import ProblemError
from mctsplan.native.intrinsics import blank_on_stack, keep_loops_rolled, unlock
from mctsplan.native.jit import inlined, specialised
from mctsplan.search.core.locks import lock
from mctsplan.search.core.returns import NOT_FINITE, add_step
from mctsplan.search.core.tree import store_visits
from mctsplan.search.data.core import NONE, Step
from mctsplan.search.data.rules import EdgeRecord, NodeRecord
from mctsplan.search.data.search import Search
from mctsplan.search.rules.compiled import Calls
from mctsplan.search.rules.records import fit_window, read_edge, read_node, set_visits

BAD_VALUE = "The backup rule gave a value that is NaN or infinite. It must be a finite number."


class BackupOptions(NamedTuple):
    """What is fixed when the phase is compiled."""

    is_checked: bool
    reads_value: bool
    updates: bool
    values_nodes: bool
    credits: bool
    """An edge's mean follows the present values of its children."""
    has_priors: bool
    is_shared: bool


@inlined
def revise_credit(search: Search, step: Step, value: float) -> float:
    """The sample that brings the step's edge to the child's present value, for all its visits so far.

    So the edge stays at the mean of its children's values with no pass over them, in a graph too.
    """
    credit = search.rules.credits[step.outcome if search.settings.has_outcomes else step.edge]
    change = value + credit.visits * (value - credit.value)
    credit.visits, credit.value = credit.visits + 1, value
    return change


@inlined
def require_finite(value: float, returned: float) -> None:
    if not math.isfinite(returned):
        raise ProblemError(NOT_FINITE)
    if not math.isfinite(value):
        raise ProblemError(BAD_VALUE)


def build_back_up(
    rule: Calls, selection: Calls, options: BackupOptions, tag: str
) -> Callable[[Search], None]:
    is_checked, reads_value, updates, values_nodes, credits, has_priors, is_shared = options
    edge_value, node_value, update = rule.edge_value, rule.node_value, selection.update

    def show_edge(search: Search, index: int, node: NodeRecord, edge: EdgeRecord) -> None:
        read_edge(search, index, node, edge)
        if has_priors:
            edge.prior = search.tree.priors[index].probability

    show = inlined(specialised(show_edge, tag))

    def back_up(search: Search) -> None:
        keep_loops_rolled()
        tree, model, simulation, rules = search.tree, search.model, search.simulation, search.rules
        node_record, edge_record = blank_on_stack(rules.backup.node), blank_on_stack(rules.backup.edge)
        # For player 0: the value of the last node passed, and the reward and discount on the way to it.
        below, gained, discount, has_below = 0.0, 0.0, 1.0, False
        depth = simulation.depth
        while depth > simulation.floor:
            depth -= 1
            step, rewards = simulation.path[depth], simulation.rewards + depth * model.players
            add_step(model, model.returns, rewards)
            gained, discount = rewards[0] + model.discount * gained, model.discount * discount
            if step.edge == NONE:
                continue
            node, edge = tree.nodes[step.node], tree.edges[step.edge]
            returned = target = model.returns[node.player]
            sign = 1.0 - 2.0 * node.player
            if is_shared:
                lock(search, node)
                tree.pending[step.edge] -= 1
            if values_nodes and has_below:
                target = sign * (
                    gained + discount * (revise_credit(search, step, below) if credits else below)
                )

            node.visits += 1
            read_node(search, step.node, depth, node_record)
            if reads_value:
                fit_window(search, step.node, node_record)
            show(search, step.edge, node_record, edge_record)
            set_visits(edge_record, edge_record.visits + 1)
            store_visits(edge, edge_record.visits)
            if updates:
                update(search, rules.selection, node_record, edge_record, returned)
            edge.q = edge_value(search, rules.backup, node_record, edge_record, target)
            if is_checked:
                require_finite(edge.q, returned)

            if values_nodes and depth > 0:
                if reads_value:
                    fit_window(search, step.node, node_record)
                count = 0
                for index in range(node.first_edge, node.first_edge + node.tried):
                    if tree.edges[index].visits:
                        show(search, index, node_record, rules.edges[count])
                        count += 1
                below = sign * node_value(search, rules.backup, node_record, count)
                gained, discount, has_below = 0.0, 1.0, True
                if is_checked:
                    require_finite(below, returned)
            if is_shared:
                unlock(node)

    return specialised(back_up, tag)
