"""Rollouts that use heuristics, what the search has learned, or minimax; and that record their moves."""

import math

from mctsplan.model.port import GOING, invoke, is_legal
from mctsplan.native.bits import mix
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data import NONE, Search
from mctsplan.search.games.minimax import best_action


@kernel
def roll_out(search: Search) -> None:
    """Does what the port's own does, and counts its steps."""
    port, progress = search.port, search.progress
    depth = port.start
    while depth < port.stop and port.status == GOING:
        port.action = pick(search, depth)
        if progress.steps >= progress.step_limit:
            break
        search.tables.moves[depth] = port.action * port.players + port.player
        invoke(port, port.step)
        for player in range(port.players):
            port.returns[player] += port.weight * port.rewards[player]
        depth, port.weight, progress.steps = depth + 1, port.weight * port.discount, progress.steps + 1
    port.stop = depth


@inlined
def pick(search: Search, depth: int) -> int:
    """Each rule in turn may name the action. Minimax then looks for a reason to prefer another."""
    port, games = search.port, search.settings.games
    if games.decisive:
        invoke(port, port.find_win)
        if port.action != NONE:
            return port.action
    action = good_reply(search, depth) if games.replies else NONE
    if action == NONE and games.greedy and port.rng.random() < games.greedy:
        action = greedy_action(search)
    if action == NONE and games.mast and port.rng.random() < games.mast:
        action = best_on_average(search)
    if action == NONE:
        invoke(port, port.draw)
        action = port.action
    return best_action(search, games.rollout_depth, False, action) if games.rollout_depth else action


@inlined
def reply_slot(search: Search, depth: int, player: int, answered: int) -> int:
    """Where the player's reply to the last `answered` moves before `depth` is kept."""
    moves = search.tables.moves
    earlier = moves[depth - 2] + 1 if answered == 2 else 0
    return mix((earlier << 32) + moves[depth - 1] * search.port.players + player) & search.tables.reply_mask


@kernel
def good_reply(search: Search, depth: int) -> int:
    """Last good reply (Baier and Drake 2010): the answer to the last two moves, or else to the last."""
    for answered in range(min(search.settings.games.replies, depth), 0, -1):
        action = search.tables.replies[reply_slot(search, depth, search.port.player, answered)]
        if action != NONE and is_allowed(search, action):
            return action
    return NONE


@kernel
def is_allowed(search: Search, action: int) -> bool:
    port = search.port
    if port.allow:
        port.action = action
        invoke(port, port.allow)
        return port.action != NONE
    return is_legal(port, action)


@inlined
def greedy_action(search: Search) -> int:
    port, depth = search.port, search.settings.games.greedy_depth
    if depth:
        return best_action(search, depth, True, NONE)
    if port.suggest:
        invoke(port, port.suggest)
        return port.action
    invoke(port, port.list_legal)
    invoke(port, port.weigh)
    return highest_scoring(search)


@kernel
def best_on_average(search: Search) -> int:
    """MAST (Finnsson and Björnsson 2008), greedily. A move never seen counts as the best."""
    port = search.port
    invoke(port, port.list_legal)
    tallies = search.tables.tallies + port.player
    for place in range(port.legal_count):
        tally = tallies[port.legal[place] * port.players]
        port.scores[place] = tally.mean if tally.visits else math.inf
    return highest_scoring(search)


@kernel
def highest_scoring(search: Search) -> int:
    """The listed action with the best score among those that a rollout may play. Ties fall at random."""
    port = search.port
    chosen, top, ties = NONE, -math.inf, 0
    for place in range(port.legal_count):
        score = port.scores[place]
        if score >= top and (not port.allow or is_allowed(search, port.legal[place])):
            ties = ties + 1 if score == top else 1
            if ties == 1 or port.rng.integers(ties) == 0:
                chosen, top = port.legal[place], score
    return chosen
