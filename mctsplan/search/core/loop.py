"""The search loop. Rules and extensions reach it only through its hooks."""

from mctsplan.model.interface import GOING, TERMINATED, rewind
from mctsplan.native.intrinsics import call, keep_loops_rolled
from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.search.core.evaluate import evaluate
from mctsplan.search.core.expand import expand_or_select, list_actions
from mctsplan.search.core.follow import follow
from mctsplan.search.core.recommend import best_edge, find_leader
from mctsplan.search.core.returns import widen_range
from mctsplan.search.core.tree import add_node
from mctsplan.search.data.core import AGREED, MAX, NEEDS_ROOM, NONE, PAUSED, ROBUST
from mctsplan.search.data.search import Search

HISTORY_ROOM = 192
SPARE_DEPTH = 1024


@inlined
def simulate(search: Search) -> None:
    """Run one simulation from the root."""
    start(search)
    if search.simulation.descends:
        descend(search)
    if search.hooks.finish:
        call(search.hooks.finish, search)
        return
    evaluate(search)
    if counts(search):
        back_up(search)


@inlined
def start(search: Search) -> None:
    simulation, settings = search.simulation, search.settings
    search.tree.mark += 1
    simulation.leaf, simulation.depth, simulation.added = search.tree.root, 0, 0
    simulation.descends, simulation.cut, simulation.model_lags = not settings.never_descends, False, False
    simulation.limit, simulation.rollout_steps = settings.horizon, settings.rollout_steps
    if search.hooks.begin:
        call(search.hooks.begin, search)
    elif simulation.descends:
        rewind(search.model)


@inlined
def descend(search: Search) -> None:
    """Go down from the root until the tree has grown, or it or the simulation ends."""
    simulation = search.simulation
    deepest = min(simulation.limit, search.settings.tree_depth, simulation.room)
    while simulation.depth < deepest and goes_on(search):
        if search.hooks.choose:
            call(search.hooks.choose, search)
        else:
            expand_or_select(search)
        if simulation.edge == NONE:
            return
        follow(search, simulation.edge)
        call_if_set(search.hooks.after_step, search)


@inlined
def back_up(search: Search) -> None:
    call_if_set(search.hooks.before_backup, search)
    call(search.hooks.back_up, search)
    widen_range(search, search.model.returns)
    call_if_set(search.hooks.after_backup, search)
    search.progress.simulations += 1


@inlined
def call_if_set(hook: int, search: Search) -> None:
    if hook:
        call(hook, search)


@inlined
def goes_on(search: Search) -> bool:
    tree, simulation, settings = search.tree, search.simulation, search.settings
    if simulation.leaf == NONE or search.model.status != GOING or simulation.added >= settings.new_nodes:
        return False
    if search.progress.steps >= search.progress.step_limit:
        simulation.cut = True
        return False
    if settings.ends_at_cycles:  # statistics change only afterwards, so it would go round for ever
        if tree.marks[simulation.leaf] == tree.mark:
            return False
        tree.marks[simulation.leaf] = tree.mark
    return True


@inlined
def counts(search: Search) -> bool:
    """Whether to back up. A simulation that ended early would bias the values, but is better than none."""
    settings, simulation, status = search.settings, search.simulation, search.model.status
    if settings.backs_up_partial:
        return True
    was_given_up = simulation.limit < settings.horizon and status != TERMINATED
    return not was_given_up and (not simulation.cut or search.progress.simulations == 0)


@inlined
def has_room(search: Search) -> bool:
    """Whether the next simulation is sure to fit, so that results never depend on when arrays grow."""
    tree, steps, nodes = search.tree, search.simulation.room, search.settings.new_nodes
    if (
        steps < min(search.settings.horizon, 2 * tree.deepest + SPARE_DEPTH)
        or search.rules.edge_room < tree.widest
    ):
        return False
    return search.progress.full or (
        tree.node_count + nodes <= tree.node_room
        and tree.edge_count + (nodes + 1) * tree.widest <= tree.edge_room
        and (tree.outcome_room == 0 or tree.outcome_count + nodes + steps <= tree.outcome_room)
        and (tree.particle_room == 0 or tree.particle_count + steps <= tree.particle_room)
    )


@kernel
def record_leader(search: Search) -> None:
    """Record the leading action, at intervals that grow by a quarter."""
    progress, index = search.progress, find_leader(search)
    progress.next_record = progress.simulations + progress.simulations // 4 + 1
    if index != NONE and progress.history_count < HISTORY_ROOM:
        record = progress.history[progress.history_count]
        record.simulations, record.value = progress.simulations, search.recommendation.value
        record.place = index - search.tree.nodes[search.tree.root].first_edge
        progress.history_count += 1


@kernel
def add_root(search: Search) -> None:
    """Make sure of a root, and of its actions, which scripted simulations do not list."""
    tree, model = search.tree, search.model
    if tree.root == NONE or (model.action_count and tree.nodes[tree.root].edge_count == 0):
        rewind(model)
        search.simulation.depth = 0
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
    progress = search.progress
    add_root(search)
    while progress.simulations < progress.simulation_limit and progress.steps < progress.step_limit:
        if not has_room(search):
            return NEEDS_ROOM
        before = progress.steps
        simulate(search)
        progress.steps = max(progress.steps, before + 1)  # even one among stored outcomes spends a step
        if progress.simulations >= progress.next_record:
            record_leader(search)
        if progress.simulations >= progress.agree_simulations or progress.steps >= progress.agree_steps:
            root = search.tree.root
            if best_edge(search, root, MAX) == best_edge(search, root, ROBUST):
                return AGREED
        has_had_its_time = progress.steps >= progress.pause_at and progress.waiting == 0
        if has_had_its_time or progress.batch_due or search.simulation.cut or progress.proven:
            break
    return PAUSED
