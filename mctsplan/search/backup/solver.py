"""MCTS-Solver (Winands, Björnsson and Saito 2008) with score bounds (Cazenave and Saffidine 2011).

Each edge and node has bounds on its return, which only tighten, and only by what the rules have shown. An
edge that cannot beat what its node has secured is closed, and never selected again.
"""

from mctsplan.errors import ProblemError
from mctsplan.model.interface import GOING, TERMINATED, invoke, rewind
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data.core import NONE, Node
from mctsplan.search.data.search import Search
from mctsplan.search.minimax.negamax import is_proof, look_ahead, may_step

BEYOND_STAKE = (
    "The game declares a stake, but its rewards do not sum to 0 or exceed it, so a proof could be false. "
    "Correct the stake, or remove it."
)


@kernel
def end_as_proven(search: Search, value: float, distance: int) -> None:
    """End the simulation here, as if its last step had also earned `value` for the player to move."""
    add_reward(search, search.simulation.depth - 1, search.model.player, value)
    search.model.status, search.games.distance = TERMINATED, distance


@inlined
def add_reward(search: Search, depth: int, player: int, amount: float) -> None:
    search.simulation.rewards[2 * depth + player] += amount
    search.simulation.rewards[2 * depth + 1 - player] -= amount


@kernel
def prove(search: Search) -> None:
    """Carry bounds up the path. Its rewards are then rewritten, so that the backup carries what is proven."""
    tree, simulation, tables, model = search.tree, search.simulation, search.games, search.model
    ended = model.status == TERMINATED and simulation.length == simulation.depth
    if ended or tables.secured or search.settings.transpositions:
        sampled, meant = model.returns[0], model.returns[0]  # from the state below, for player 0
        for depth in range(simulation.depth - 1, -1, -1):
            index, edge = simulation.path[depth].node, tree.edges[simulation.path[depth].edge]
            player, reward = tree.nodes[index].player, simulation.rewards[2 * depth]
            sign, own = 1 - 2 * player, search.games.bounds[simulation.path[depth].edge]
            bounds = search.games.node_bounds[index]
            if tighten(search, depth, ended and depth == simulation.depth - 1):
                if own.high == -model.stake and search.settings.games.backup_depth:
                    search_siblings(search, depth)
                review_node(search, index)
            meant = sign * own.low if own.low == own.high else reward + meant
            add_reward(search, depth, 0, meant - sampled - reward)
            sampled = meant
            if bounds.low == bounds.high or (bounds.low > -model.stake and edge.q < bounds.low):
                meant = sign * bounds.low  # the player would take what is secured
    tables.secured, tables.distance = False, 0
    if tree.nodes[tree.root].tried:
        root, progress = search.games.node_bounds[tree.root], search.progress
        progress.least, progress.most, progress.proven = root.low, root.high, root.low == root.high
        progress.distance = root.distance


@kernel
def tighten(search: Search, depth: int, ends: bool) -> bool:
    """Bound the path's edge by its reward and by what follows it. Return whether that changed anything."""
    tree, step, rewards = search.tree, search.simulation.path[depth], search.simulation.rewards + 2 * depth
    player, child = tree.nodes[step.node].player, tree.edges[step.edge].child
    if rewards[0] != -rewards[1] or (ends and abs(rewards[0]) > search.model.stake * (1 + 1e-9)):
        raise ProblemError(BEYOND_STAKE)
    if ends:
        return narrow(search, step.edge, rewards[player], rewards[player], search.games.distance + 1)
    if child == NONE or tree.nodes[child].tried == 0:
        return False
    below, same = search.games.node_bounds[child], tree.nodes[child].player == player
    low, high = (below.low, below.high) if same else (-below.high, -below.low)
    return narrow(search, step.edge, rewards[player] + low, rewards[player] + high, below.distance + 1)


@kernel
def narrow(search: Search, index: int, low: float, high: float, distance: int) -> bool:
    own, edge = search.games.bounds[index], search.tree.edges[index]
    if low <= own.low and high >= own.high:
        return False
    if low == high:
        own.low = own.high = low
    else:
        own.low, own.high = min(max(own.low, low), own.high), max(min(own.high, high), own.low)
    own.distance, edge.q = distance, min(max(edge.q, own.low), own.high)
    return True


@kernel
def review_node(search: Search, index: int) -> None:
    """A node has the best of its edges' bounds."""
    tree, node, bounds = search.tree, search.tree.nodes[index], search.games.node_bounds[index]
    safest = search.games.bounds[safest_edge(search, node)]
    bounds.low, bounds.high, bounds.distance = safest.low, safest.low, safest.distance
    for place in range(node.first_edge, node.first_edge + node.edge_count):
        bounds.high = max(bounds.high, search.games.bounds[place].high)
        if search.games.bounds[place].high <= bounds.low:
            tree.closed[place] = True


@kernel
def safest_edge(search: Search, node: Node) -> int:
    """The edge proven to earn most; among equals the most hopeful, the soonest win or the latest loss."""
    chosen = node.first_edge
    for index in range(node.first_edge + 1, node.first_edge + node.edge_count):
        one, best = search.games.bounds[index], search.games.bounds[chosen]
        if one.low != best.low:
            better = one.low > best.low
        elif one.high != best.high:
            better = one.high > best.high
        else:
            better = one.distance < best.distance if one.low > 0 else one.distance > best.distance
        chosen = index if better else chosen
    return chosen


@kernel
def search_siblings(search: Search, depth: int) -> None:
    """MCTS-MB (Baier and Winands 2015): where one action has just lost, the others may soon lose too."""
    tree, model = search.tree, search.model
    node = tree.nodes[search.simulation.path[depth].node]
    for index in range(node.first_edge, node.first_edge + node.tried):
        own = search.games.bounds[index]
        if own.low < own.high and not tree.closed[index]:
            prove_by_minimax(search, node, depth, index)
            if own.high > -model.stake:
                return


@kernel
def prove_by_minimax(search: Search, node: Node, depth: int, index: int) -> None:
    """Play the path up to `depth` and then this edge, and search on from there."""
    model, edges, plies = search.model, search.tree.edges, search.settings.games.backup_depth
    rewind(model)
    for at in range(depth + 1):
        if model.status != GOING or not may_step(search):
            return
        model.action = edges[index if at == depth else search.simulation.path[at].edge].action
        invoke(model, model.step)
        search.progress.steps += 1
    value = model.rewards[node.player]
    if model.status != TERMINATED:
        if model.status != GOING or plies == 1:
            return
        later = look_ahead(search, plies - 1, False, NONE)
        if not is_proof(search, later):
            return
        value += later if model.player == node.player else -later
    narrow(search, index, value, value, 1 if model.status == TERMINATED else plies)
    if edges[index].visits == 0:
        edges[index].visits = edges[index].inverse_sqrt_visits = 1.0  # so that its value shows
