"""Rollouts that use heuristics, what the search has learned, or minimax; and that record their moves."""

import math

from mctsplan.model.interface import GOING, invoke, is_legal
from mctsplan.native.bits import mix
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data.core import NONE
from mctsplan.search.data.search import Search
from mctsplan.search.minimax.negamax import best_action


@kernel
def roll_out(search: Search) -> None:
    """In place of the model's own rollout. It counts its steps."""
    model, progress = search.model, search.progress
    depth = model.start
    while depth < model.stop and model.status == GOING:
        model.action = pick(search, depth)
        if progress.steps >= progress.step_limit:
            break
        search.games.moves[depth] = model.action * model.players + model.player
        invoke(model, model.step)
        for player in range(model.players):
            model.returns[player] += model.weight * model.rewards[player]
        depth, model.weight, progress.steps = depth + 1, model.weight * model.discount, progress.steps + 1
    model.stop = depth


@inlined
def pick(search: Search, depth: int) -> int:
    """Each rule in turn may name the action. Minimax then looks for a reason to prefer another."""
    model, games = search.model, search.settings.games
    if games.decisive:
        invoke(model, model.find_win)
        if model.action != NONE:
            return model.action
    action = good_reply(search, depth) if games.replies else NONE
    if action == NONE and games.greedy and model.rng.random() < games.greedy:
        action = greedy_action(search)
    if action == NONE and games.mast and model.rng.random() < games.mast:
        action = best_on_average(search)
    if action == NONE:
        invoke(model, model.draw)
        action = model.action
    return best_action(search, games.rollout_depth, False, action) if games.rollout_depth else action


@inlined
def reply_slot(search: Search, depth: int, player: int, answered: int) -> int:
    """Where the player's reply to the last `answered` moves before `depth` is kept."""
    moves = search.games.moves
    earlier = moves[depth - 2] + 1 if answered == 2 else 0
    return mix((earlier << 32) + moves[depth - 1] * search.model.players + player) & search.games.reply_mask


@kernel
def good_reply(search: Search, depth: int) -> int:
    """Last good reply (Baier and Drake 2010): the answer to the last two moves, or else to the last."""
    for answered in range(min(search.settings.games.replies, depth), 0, -1):
        action = search.games.replies[reply_slot(search, depth, search.model.player, answered)]
        if action != NONE and is_allowed(search, action):
            return action
    return NONE


@kernel
def is_allowed(search: Search, action: int) -> bool:
    model = search.model
    if model.allow:
        model.action = action
        invoke(model, model.allow)
        return model.action != NONE
    return is_legal(model, action)


@inlined
def greedy_action(search: Search) -> int:
    model, depth = search.model, search.settings.games.greedy_depth
    if depth:
        return best_action(search, depth, True, NONE)
    if model.suggest:
        invoke(model, model.suggest)
        return model.action
    invoke(model, model.list_legal)
    invoke(model, model.find_priors)
    return highest_scoring(search)


@kernel
def best_on_average(search: Search) -> int:
    """MAST (Finnsson and Björnsson 2008), greedily. A move never seen counts as the best."""
    model = search.model
    invoke(model, model.list_legal)
    move_means = search.games.move_means + model.player
    for place in range(model.legal_count):
        move = move_means[model.legal[place] * model.players]
        model.scores[place] = move.mean if move.visits else math.inf
    return highest_scoring(search)


@kernel
def highest_scoring(search: Search) -> int:
    """The listed action with the best score among those that a rollout may play. Ties fall at random."""
    model = search.model
    chosen, top, ties = NONE, -math.inf, 0
    for place in range(model.legal_count):
        score = model.scores[place]
        if score >= top and (not model.allow or is_allowed(search, model.legal[place])):
            ties = ties + 1 if score == top else 1
            if ties == 1 or model.rng.integers(ties) == 0:
                chosen, top = model.legal[place], score
    return chosen
