"""Alpha-beta search from the model's present state, for two players whose rewards sum to 0."""

import math

from mctsplan.model.interface import GOING, HALTED, TERMINATED, invoke, load_state, save_state
from mctsplan.native.bits import mix
from mctsplan.native.intrinsics import call_python, copy
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data.core import NONE
from mctsplan.search.data.games import DEEPEST_MINIMAX, TableEntry
from mctsplan.search.data.search import Search

_SURE = 0.999
"""The most of the stake that a leaf value can claim, so that the whole of it is a proof."""
_LOOK_STEPS = 500


@kernel
def look_ahead(search: Search, depth: int, evaluates: bool, first: int) -> float:
    """The value for the player to move. The state is left as it was, and the best line is in `lines`."""
    model, minimax = search.model, search.minimax
    player, steps = model.player, search.progress.steps
    minimax.evaluates, minimax.first, minimax.stopped = evaluates, first, False
    value = negamax(search, 0, depth, -model.stake, model.stake)
    if search.progress.steps > steps:
        return_to(search, 0, player)
    return value


@kernel
def best_action(search: Search, depth: int, evaluates: bool, first: int) -> int:
    """The action that minimax prefers; `first`, unless another is better."""
    look_ahead(search, depth, evaluates, first)
    return search.minimax.lines[0] if search.minimax.lengths[0] else first


@inlined
def is_proof(search: Search, value: float) -> bool:
    return abs(value) == search.model.stake and not (search.minimax.stopped or search.minimax.scored)


@kernel
def negamax(search: Search, ply: int, depth: int, alpha: float, beta: float) -> float:
    """Fail-soft: a value outside the window is a bound."""
    model, minimax = search.model, search.minimax
    minimax.lengths[ply], guesses = 0, minimax.guesses
    if model.find_win and (depth > 0 or minimax.evaluates):
        invoke(model, model.find_win)
        if model.action != NONE:
            minimax.lines[ply * DEEPEST_MINIMAX], minimax.lengths[ply] = model.action, 1
            minimax.leaves += 1
            return model.stake
        if depth <= 2 and not minimax.evaluates:
            # No win is in reach, so any action that does not lose will do.
            depth, beta = 0 if depth == 1 else depth, min(beta, 0.0)
            minimax.guesses += 1
    if depth == 0:
        return guess(search)

    player, key, preferred = model.player, 0, minimax.killers[ply]
    if minimax.table_mask:
        invoke(model, model.find_key)
        key, entry = model.key, entry_for(search, model.key)
        if entry.key == key and entry.depth:
            preferred = entry.action
            # Never a deeper value: a win must lie within the depth, or later searches could lose it.
            fits = entry.depth == depth or (entry.depth < depth and not entry.guessed)
            usable = fits and ply > 0 and entry.search == minimax.number
            if usable and (entry.low >= beta or entry.high <= alpha or entry.low == entry.high):
                minimax.guesses += entry.guessed
                return entry.low if entry.low >= beta else entry.high

    best = -math.inf
    count = list_in_order(search, ply, depth, preferred if ply else minimax.first)
    for place in range(count):
        if not may_step(search):
            return best
        if place:
            return_to(search, ply, player)
        action = model.action = take_next(search, ply, place, count, depth)
        invoke(model, model.step)
        search.progress.steps += 1
        value, low = model.rewards[player], max(alpha, best)
        minimax.lengths[ply + 1] = 0
        if model.status == GOING:
            minimax.scored |= value != 0
            sign = 1.0 if model.player == player else -1.0
            one, other = sign * (low - value), sign * (beta - value)
            value += sign * negamax(search, ply + 1, depth - 1, min(one, other), max(one, other))
        else:
            note_ending(search)
        if minimax.stopped:
            return best
        if value > best:
            best = value
            extend_line(search, ply, action, value)
        if best >= beta:
            minimax.killers[ply] = action
            minimax.cutoffs[action * 2 + player] += depth * depth
            break

    if minimax.table_mask:
        entry = entry_for(search, key)
        entry.key, entry.action, entry.depth = key, minimax.lines[ply * DEEPEST_MINIMAX], depth
        entry.low, entry.high = best if best > alpha else -math.inf, best if best < beta else math.inf
        entry.search, entry.guessed = minimax.number, minimax.guesses > guesses
    return best


@inlined
def guess(search: Search) -> float:
    model, minimax = search.model, search.minimax
    minimax.guesses, minimax.leaves = minimax.guesses + 1, minimax.leaves + 1
    if not minimax.evaluates:
        return 0.0
    invoke(model, model.value_leaf)
    return min(max(model.rewards[model.player], -_SURE * model.stake), _SURE * model.stake)


@inlined
def note_ending(search: Search) -> None:
    """A step after which the game does not go on. Only its true end proves anything."""
    minimax, status = search.minimax, search.model.status
    minimax.leaves += 1
    minimax.stopped |= status == HALTED
    if status != TERMINATED:
        minimax.guesses, minimax.scored = minimax.guesses + 1, minimax.scored or status != HALTED


@inlined
def entry_for(search: Search, key: int) -> TableEntry:
    return search.minimax.table[mix(key) & search.minimax.table_mask]


@inlined
def may_step(search: Search) -> bool:
    """Whether the budget allows one more. Once the chunk is overdue, Python is asked for the time."""
    minimax, progress = search.minimax, search.progress
    if progress.steps >= minimax.next_look and progress.steps >= progress.pause_at:
        minimax.next_look = progress.steps + _LOOK_STEPS
        call_python(minimax.watcher)
    spent = minimax.late or progress.steps >= progress.step_limit or minimax.leaves >= minimax.leaf_limit
    minimax.stopped |= spent
    return not spent


@kernel
def return_to(search: Search, ply: int, player: int) -> None:
    model = search.model
    load_state(model, search.minimax.states + ply * model.state_words)
    model.player, model.status = player, GOING


@kernel
def list_in_order(search: Search, ply: int, depth: int, preferred: int) -> int:
    """Save the state, and list its actions with the preferred one first. Return their count."""
    model, minimax = search.model, search.minimax
    save_state(model, minimax.states + ply * model.state_words, -1 - ply)
    invoke(model, model.list_legal)
    actions, scores = minimax.actions + ply * model.action_count, minimax.scores + ply * model.action_count
    sorts = is_worth_sorting(search, depth)
    if sorts and model.find_priors:
        invoke(model, model.find_priors)
    front = model.rng.integers(model.legal_count) if ply == 0 else 0
    for place in range(model.legal_count):
        action = actions[place] = model.legal[place]
        front = place if action == preferred else front
        if sorts:
            cutoffs = minimax.cutoffs[action * 2 + model.player]
            score = 0.3 * math.log(1.0 + cutoffs) + (model.scores[place] if model.find_priors else 0.0)
            scores[place] = math.inf if action == preferred else score + 1e-3 * model.rng.random()
    if not sorts:
        actions[0], actions[front] = actions[front], actions[0]
    return model.legal_count


@inlined
def is_worth_sorting(search: Search, depth: int) -> bool:
    return depth >= 2 and search.minimax.evaluates


@inlined
def take_next(search: Search, ply: int, place: int, count: int, depth: int) -> int:
    """The most promising of the actions that are left; or at the root, where ties decide, a random one."""
    offset, chosen = ply * search.model.action_count, place
    actions, scores = search.minimax.actions + offset, search.minimax.scores + offset
    if is_worth_sorting(search, depth):
        for other in range(place + 1, count):
            chosen = other if scores[other] > scores[chosen] else chosen
        scores[chosen] = scores[place]
    elif ply == 0 and place > 0:
        chosen = place + search.model.rng.integers(count - place)
    action, actions[chosen] = actions[chosen], actions[place]
    return action


@inlined
def extend_line(search: Search, ply: int, action: int, value: float) -> None:
    minimax = search.minimax
    line = minimax.lines + ply * DEEPEST_MINIMAX
    line[0], minimax.lengths[ply] = action, 1
    if minimax.table_mask:  # only alpha-beta alone reports its line
        copy(line + 1, line + DEEPEST_MINIMAX, minimax.lengths[ply + 1])
        minimax.lengths[ply] += minimax.lengths[ply + 1]
        minimax.value = value if ply == 0 else minimax.value
