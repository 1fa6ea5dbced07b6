"""What a finished simulation teaches, besides the means along its path."""

import math

from mctsplan.model.interface import TERMINATED, invoke
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.backup.solver import prove
from mctsplan.search.core.returns import value_floor, value_range
from mctsplan.search.data.core import NONE, Node
from mctsplan.search.data.search import Search
from mctsplan.search.leaves.rollouts import reply_slot
from mctsplan.search.minimax.implicit import back_up_minimax

_MOST_AMAF_VISITS = 2.0**20
"""Beyond this a single-precision sum would lose what is added, so the older half is dropped."""


@kernel
def learn(search: Search) -> None:
    games = search.settings.games
    if games.recording or games.counts_owners:
        carry_returns(search)
    if games.mast or games.history:
        average_moves(search)
    if games.replies:
        revise_replies(search)
    if (
        games.counts_owners
        and search.model.status == TERMINATED
        and search.simulation.length > search.simulation.depth
    ):
        count_owners(search)
    if games.implicit:
        back_up_minimax(search)
    if games.solver:
        prove(search)


@kernel
def carry_returns(search: Search) -> None:
    """Find the returns from the root, and on the way credit each node's moves as if played first."""
    model, simulation = search.model, search.simulation
    tables, raves = search.games, search.settings.games.rave_bias > 0
    copy(tables.returns, model.returns, model.players)
    for depth in range(simulation.length - 1 if raves else simulation.depth - 1, -1, -1):
        if raves:
            action, player = split(search, tables.moves[depth])
            tables.firsts[action] = search.tree.mark * model.players + player
        if depth < simulation.depth:
            for player in range(model.players):
                reward = simulation.rewards[depth * model.players + player]
                tables.returns[player] = reward + model.discount * tables.returns[player]
            if raves:
                credit_amaf(search, search.tree.nodes[simulation.path[depth].node])


@inlined
def split(search: Search, move: int) -> tuple[int, int]:
    """A move's action and player. A division would be the dearest part of the loops that ask."""
    players = search.model.players
    action = move >> 1 if players == 2 else move // players
    return action, move - action * players


@inlined
def credit_amaf(search: Search, node: Node) -> None:
    tree, firsts = search.tree, search.games.firsts
    own, value = tree.mark * search.model.players + node.player, search.games.returns[node.player]
    for index in range(node.first_edge, node.first_edge + node.edge_count):
        side, played = search.games.side_statistics[index], 1.0 * (firsts[tree.edges[index].action] == own)
        side.amaf_visits += played
        side.amaf_sum += played * value
        if side.amaf_visits > _MOST_AMAF_VISITS:
            side.amaf_visits, side.amaf_sum = side.amaf_visits / 2, side.amaf_sum / 2


@kernel
def average_moves(search: Search) -> None:
    tables = search.games
    for depth in range(search.simulation.length):
        move, player = tables.move_means[tables.moves[depth]], split(search, tables.moves[depth])[1]
        move.visits += 1
        move.mean += (tables.returns[player] - move.mean) / move.visits


@inlined
def lead(search: Search, player: int) -> float:
    """Above 0 for a win and below for a loss. Without a stake, the middle of the returns decides."""
    if search.model.stake < math.inf:
        return search.games.returns[player]
    return search.games.returns[player] - value_floor(search, player) - value_range(search, player) / 2


@kernel
def revise_replies(search: Search) -> None:
    """Keep the winners' replies, and forget the losers'."""
    tables = search.games
    for depth in range(1, search.simulation.length):
        action, player = split(search, tables.moves[depth])
        margin = lead(search, player)
        for answered in range(1, min(search.settings.games.replies, depth) + 1):
            slot = reply_slot(search, depth, player, answered)
            if margin > 0:
                tables.replies[slot] = action
            elif margin < 0 and tables.replies[slot] == action:
                tables.replies[slot] = NONE


@kernel
def count_owners(search: Search) -> None:
    model, tables = search.model, search.games
    won = 1.0 * (lead(search, model.root_player) > 0)
    invoke(model, model.find_owners)
    tables.endings, tables.wins = tables.endings + 1, tables.wins + won
    for action in range(model.action_count):
        owned = 1.0 * (model.codes[action] == model.root_player)
        tables.owned[2 * action] += owned
        tables.owned[2 * action + 1] += owned * won
