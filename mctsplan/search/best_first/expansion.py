"""The model's steps. Each tries an action that its node has never tried, starting from the saved state."""

from mctsplan.model.interface import GOING, HALTED, invoke, is_legal, load_state, rewind, save_state
from mctsplan.native.intrinsics import address_of
from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.search.best_first.queues import count_features, next_open, queue
from mctsplan.search.best_first.scan import has_untried, is_listed, link
from mctsplan.search.core.expand import list_actions
from mctsplan.search.core.recommend import best_edge, recommend
from mctsplan.search.core.step import step_within_budget
from mctsplan.search.core.tree import add_node, find_bucket, store_visits, try_edge
from mctsplan.search.data.best_first import LONGEST_WALK
from mctsplan.search.data.core import ENDED, MAX, NONE, UNLIMITED
from mctsplan.search.data.search import Search

_ROUNDING = 1e-13
_STEPS_PER_CHECK = 7
"""Steps among the positions, for each step of a walk."""


@kernel
def simulate(search: Search) -> None:
    """Take some steps: at the root, then along the plan, then at the frontier.

    One row of `new_nodes` is left for the root of the positions.
    """
    graph, progress, root = search.best_first, search.progress, search.tree.root
    progress.next_record = UNLIMITED  # there is no leader before the end
    end = min(progress.steps + search.settings.new_nodes - 1, progress.step_limit, graph.due_at)
    while not (graph.is_due or search.simulation.cut) and progress.steps < end:
        if has_untried(search, root):
            try_action(search, root, NONE, False)
        elif follow_plan(search):
            if try_action(search, graph.state_at, graph.plan[graph.checked], False) == NONE:
                graph.paths_differ |= not graph.is_full
                graph.time_matters |= graph.position_at >= 0 and not graph.is_full
                graph.checked = graph.plan_length
        elif graph.walks and graph.time_matters:
            graph.is_due = True
        elif graph.walks and graph.unchecked >= _STEPS_PER_CHECK * min(graph.horizon, LONGEST_WALK):
            draw_walk(search)
        else:
            expand_frontier(search)
    progress.simulations += 1
    graph.is_due |= progress.steps >= graph.due_at or progress.simulations == progress.simulation_limit - 1
    if graph.is_due:
        progress.pause_at = 0


@kernel
def expand_frontier(search: Search) -> None:
    graph = search.best_first
    if graph.node == NONE or not has_untried(search, graph.node):
        graph.node = NONE if graph.is_full else next_open(search)
    index = graph.node
    if index == NONE:
        graph.is_due = True
    elif graph.by_position and index != graph.root and graph.labels[index].steps_left <= 1:
        save_sooner(search, index)
    else:
        edge = try_action(search, index, NONE, graph.by_position)
        child = NONE if edge == NONE else search.tree.edges[edge].child
        graph.unchecked += graph.walks
        if child >= 0 and not is_listed(search, child) and graph.labels[index].depth + 1 < graph.horizon:
            link(search, graph.labels[child], index, edge)
            queue(search, child)


@kernel
def try_action(search: Search, index: int, action: int, by_position: bool) -> int:
    """Play this untried action, or any for NONE. Return its edge, or NONE if it is illegal or lacks room."""
    tree, graph, model, node = search.tree, search.best_first, search.model, search.tree.nodes[index]
    is_root = index in (tree.root, graph.position_root)
    search.simulation.depth = int(not is_root)
    if is_root:
        rewind(model)
    else:
        load_state(model, tree.states + index * model.state_words)
    if node.edge_count == 0:
        list_actions(search, node)
        graph.is_full |= node.edge_count == 0
    edge, end = node.first_edge + node.tried, node.first_edge + node.edge_count
    if action == NONE:
        edge += model.rng.integers(node.edge_count - node.tried)
    while action != NONE and edge < end and tree.edges[edge].action != action:
        edge += 1
    if edge >= end:
        return NONE

    edge = try_edge(tree, node, edge)
    ends = take_step(search, tree.edges[edge].action)
    graph.rewards[edge], node.visits = model.rewards[0], node.tried
    store_visits(tree.edges[edge], 1.0)
    steps_left = graph.steps_left if is_root else graph.labels[index].steps_left
    tree.edges[edge].child = ENDED if ends else node_here(search, by_position, steps_left - 1)
    return edge


@kernel
def take_step(search: Search, action: int) -> bool:
    """Return whether it ends the episode. The caller has made sure that the budget allows it."""
    model = search.model
    model.action, model.status = action, GOING
    step_within_budget(search)
    return model.status not in (GOING, HALTED)


@kernel
def node_here(search: Search, by_position: bool, steps_left: int) -> int:
    """The node of the model's state in one of the graphs, added if it is new; NONE if it has no room."""
    tree, graph, model = search.tree, search.best_first, search.model
    invoke(model, model.find_position if by_position else model.find_key)
    index = tree.buckets[find_bucket(tree, model.key)]
    if index != NONE:
        return index
    tree.mark += 1  # the handle of the saved state
    index = add_node(search, model.key)
    tree.mark += 1
    if index == NONE:
        graph.is_full = True
        return NONE
    label = graph.labels[index]
    label.steps_left, label.rarity, label.position = steps_left, count_features(search), tree.nodes[index].key
    if graph.has_counters and not by_position:
        invoke(model, model.find_position)
        label.position = model.key
    return index


@kernel
def save_sooner(search: Search, index: int) -> None:
    """A position's state was saved too late to go on from, so reach it again by its shortest path."""
    tree, graph, model, label = search.tree, search.best_first, search.model, search.best_first.labels[index]
    if search.progress.steps + label.depth > search.progress.step_limit:
        graph.node = NONE
        return
    above, ends = label, False
    for depth in range(label.depth - 1, -1, -1):
        graph.trail[depth], above = tree.edges[above.edge].action, graph.labels[above.parent]
    rewind(model)
    for depth in range(label.depth):
        ends = ends or search.simulation.cut or not is_legal(model, graph.trail[depth])
        ends = ends or take_step(search, graph.trail[depth])
    if not ends:
        invoke(model, model.find_position)
    if not ends and model.key == tree.nodes[index].key:
        slot = tree.states + index * model.state_words
        save_state(model, slot, slot[0])
        label.steps_left = graph.steps_left - label.depth
    elif not search.simulation.cut:  # time matters on the way, so leave it to the graph of states
        tree.edges[label.edge].child, graph.node = NONE, NONE


@kernel
def draw_walk(search: Search) -> None:
    """Make a random walk among the expanded positions the plan, to try their steps at other times.

    It stays within a random distance of the root, or it would hardly ever be near there at a late time.
    """
    tree, graph, length = search.tree, search.best_first, 0
    index, radius = graph.position_root, search.model.rng.integers(graph.deepest + 1)
    while index >= 0 and tree.nodes[index].tried and length < min(graph.horizon - 1, LONGEST_WALK):
        node, chosen, count = tree.nodes[index], NONE, 0
        for edge in range(node.first_edge, node.first_edge + node.tried):
            child = tree.edges[edge].child
            is_near = is_listed(search, child) and graph.labels[child].depth <= radius
            if child == ENDED or (is_near and tree.nodes[child].tried):
                count += 1
                chosen = edge if search.model.rng.integers(count) == 0 else chosen
        if chosen == NONE:
            break
        graph.plan[length], index, length = tree.edges[chosen].action, tree.edges[chosen].child, length + 1
    graph.plan_length, graph.checked, graph.position_at = length, 0, graph.position_root
    graph.unchecked -= _STEPS_PER_CHECK * max(length, 1)


@kernel
def follow_plan(search: Search) -> bool:
    """Compare the two graphs along the plan; return whether it has come to a step that must be played."""
    tree, graph = search.tree, search.best_first
    if graph.checked == 0:
        graph.state_at = tree.root
    while graph.checked < graph.plan_length:
        edge = tried_edge(search, graph.state_at, graph.plan[graph.checked])
        if edge == NONE:
            return True
        if graph.position_at >= 0 and tree.edges[edge].child != NONE:
            compare_step(search, edge, tried_edge(search, graph.position_at, graph.plan[graph.checked]))
        graph.state_at = tree.edges[edge].child
        graph.checked = graph.checked + 1 if graph.state_at >= 0 else graph.plan_length
    return False


@inlined
def compare_step(search: Search, edge: int, expected: int) -> None:
    """Note how an edge of the states differs from its twin among the positions, and follow the twin."""
    tree, graph = search.tree, search.best_first
    state, position = tree.edges[edge].child, tree.edges[expected].child
    if min(state, position) < 0:
        differs = (state == ENDED) != (position == ENDED)
    else:
        differs = graph.labels[state].position != tree.nodes[position].key
    graph.rewards_differ |= graph.rewards[edge] != graph.rewards[expected]
    graph.paths_differ |= differs
    # An ending opens no way, and may be that of a clock which the probe has not found.
    graph.time_matters |= differs and state != ENDED
    graph.time_matters |= tree.nodes[graph.state_at].edge_count != tree.nodes[graph.position_at].edge_count
    graph.position_at = position


@inlined
def tried_edge(search: Search, index: int, action: int) -> int:
    node = search.tree.nodes[index]
    for edge in range(node.first_edge, node.first_edge + node.tried):
        if search.tree.edges[edge].action == action:
            return edge
    return NONE


@entry
def find_position_root(search: Search) -> None:
    rewind(search.model)
    search.best_first.position_root = node_here(search, True, search.best_first.steps_left)


@entry
def adopt_position_values(search: Search) -> bool:
    """Unless the plan has failed its check or the states show a better one, let the positions decide."""
    tree, graph, root = search.tree, search.best_first, search.tree.nodes[search.tree.root]
    follow_plan(search)
    chosen = tried_edge(search, tree.root, graph.plan[0])
    if graph.rewards_differ or graph.paths_differ or chosen == NONE:
        return False
    value = tree.edges[best_edge(search, graph.position_root, MAX)].q
    if tree.edges[graph.leader].q > value + _ROUNDING * abs(value):
        return False
    for edge in range(root.first_edge, root.first_edge + root.tried):
        twin = tried_edge(search, graph.position_root, tree.edges[edge].action)
        if twin != NONE:
            tree.edges[edge].q = tree.edges[twin].q
    graph.leader = chosen
    return True


@kernel
def follow_leader(search: Search) -> None:
    if search.best_first.leader != NONE:
        recommend(search, search.best_first.leader)


@entry
def set_hooks(search: Search) -> None:
    hooks = search.hooks
    hooks.finish, hooks.leader = address_of(simulate, search), address_of(follow_leader, search)
