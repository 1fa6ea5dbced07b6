"""The search loop. Every algorithm is a setting of it."""

from mctsplan.model.interface import GOING, TERMINATED, rewind
from mctsplan.native.intrinsics import call, keep_loops_rolled
from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.search.backup import back_up
from mctsplan.search.data import (
    AGREED,
    BELLMAN,
    BEST,
    CRAMPED,
    DESCENT,
    MAX,
    NONE,
    PAUSED,
    ROBUST,
    SEQUENCE,
    Search,
)
from mctsplan.search.evaluate import evaluate
from mctsplan.search.expand import expand, list_actions, mark_allowed
from mctsplan.search.follow import follow
from mctsplan.search.select import best_edge, leader, select
from mctsplan.search.tree import add_node

HISTORY_ROOM = 192
SPARE_DEPTH = 1024


@inlined
def simulate(search: Search) -> None:
    """Run one simulation from the root."""
    start(search)
    if search.walk.kind == DESCENT:
        descend(search)
    if search.slots.conclude:
        call(search.slots.conclude, search)
        return
    evaluate(search)
    if counts(search):
        if search.slots.learn:
            call(search.slots.learn, search)
        if search.slots.back_up:
            call(search.slots.back_up, search)
        else:
            back_up(search)
        search.progress.simulations += 1


@inlined
def descend(search: Search) -> None:
    """Walk down from the root until the tree has grown, or it or the simulation ends."""
    walk = search.walk
    deepest = min(walk.limit, search.settings.tree_depth, walk.room)
    while walk.depth < deepest and goes_on(search):
        edge = choose(search)
        if edge == NONE:
            return
        step = walk.path[walk.depth]
        step.node, step.edge = walk.leaf, edge
        if search.slots.follow:
            call(search.slots.follow, search)
        else:
            walk.leaf = follow(search, edge)
        if search.slots.examine:
            call(search.slots.examine, search)


@inlined
def choose(search: Search) -> int:
    """An action that the leaf has not tried, if one is due; else the most promising of the others."""
    walk, node = search.walk, search.tree.nodes[search.walk.leaf]
    if search.slots.choose:
        call(search.slots.choose, search)
        return walk.edge
    if search.settings.recheck:
        mark_allowed(search)
    edge = expand(search, node)
    return select(search, node) if edge == NONE else edge


@inlined
def start(search: Search) -> None:
    walk, settings = search.walk, search.settings
    search.tree.mark += 1
    walk.leaf, walk.depth, walk.added, walk.cut, walk.absent = search.tree.root, 0, 0, False, False
    walk.kind, walk.limit, walk.rollout_steps = DESCENT, settings.horizon, settings.rollout_steps
    if search.slots.begin:
        call(search.slots.begin, search)
    else:
        rewind(search.model)


@inlined
def goes_on(search: Search) -> bool:
    tree, walk, settings = search.tree, search.walk, search.settings
    if walk.leaf == NONE or search.model.status != GOING or walk.added >= settings.new_nodes:
        return False
    if search.progress.steps >= search.progress.step_limit:
        walk.cut = True
        return False
    if settings.transpositions and settings.backup != BELLMAN:
        # Means change only after the simulation, so it would go round a cycle for ever.
        if tree.marks[walk.leaf] == tree.mark:
            return False
        tree.marks[walk.leaf] = tree.mark
    return True


@inlined
def counts(search: Search) -> bool:
    """A simulation that the budget cut short would bias the returns, but it is better than none."""
    settings, walk = search.settings, search.walk
    if walk.length >= settings.horizon and search.model.status == GOING:
        search.progress.bounded = True
    if settings.backup == BEST and walk.limit < settings.horizon and search.model.status != TERMINATED:
        return False  # it was given up
    return not walk.cut or settings.backup == BELLMAN or search.progress.simulations == 0


@inlined
def has_room(search: Search) -> bool:
    """Whether the next simulation is sure to fit, so that results never depend on when arrays grow."""
    tree, walk, settings = search.tree, search.walk, search.settings
    if walk.room < min(settings.horizon, 2 * tree.deepest + SPARE_DEPTH):
        return False
    nodes = settings.new_nodes
    return search.progress.full or (
        tree.node_count + nodes <= tree.node_room
        and tree.edge_count + (nodes + 1) * tree.widest <= tree.edge_room
        and (tree.outcome_room == 0 or tree.outcome_count + nodes + walk.room <= tree.outcome_room)
        and (tree.particle_room == 0 or tree.particle_count + walk.room <= tree.particle_room)
    )


@kernel
def note_leader(search: Search) -> None:
    """Record the leading action, at intervals that grow by a quarter."""
    progress, index = search.progress, leader(search)
    progress.next_mark = progress.simulations + progress.simulations // 4 + 1
    if index != NONE and progress.history_count < HISTORY_ROOM:
        mark = progress.history[progress.history_count]
        mark.simulations, mark.value = progress.simulations, search.tree.edges[index].value
        if search.settings.final == SEQUENCE:
            mark.value = search.climb.best.value
        mark.place = index - search.tree.nodes[search.tree.root].first_edge
        progress.history_count += 1


@kernel
def plant(search: Search) -> None:
    """Make sure of a root, and of its actions, which scripted simulations do not list."""
    tree, model = search.tree, search.model
    if tree.root == NONE or (model.action_count and tree.nodes[tree.root].edge_count == 0):
        rewind(model)
        search.walk.depth = 0
        if tree.root == NONE:
            tree.root = add_node(search, model.root_key)
        if model.action_count:
            list_actions(search, tree.nodes[tree.root])


@entry
def run(search: Search) -> None:
    keep_loops_rolled()
    search.progress.pause = simulate_for_a_while(search)


@inlined
def simulate_for_a_while(search: Search) -> int:
    """Go on until the budget is spent or Python is needed; return why."""
    progress, guide = search.progress, search.guide
    plant(search)
    while progress.simulations < progress.simulation_limit and progress.steps < progress.step_limit:
        if not has_room(search):
            return CRAMPED
        before = progress.steps
        simulate(search)
        progress.steps = max(progress.steps, before + 1)  # even one among stored outcomes spends a step
        if progress.simulations >= progress.next_mark:
            note_leader(search)
        if progress.simulations >= progress.agree_simulations or progress.steps >= progress.agree_steps:
            root = search.tree.nodes[search.tree.root]
            if best_edge(search, root, MAX) == best_edge(search, root, ROBUST):
                return AGREED
        has_had_its_time = progress.steps >= progress.pause_at and guide.count == 0
        if has_had_its_time or guide.due or search.walk.cut or progress.proven:
            break
    return PAUSED
