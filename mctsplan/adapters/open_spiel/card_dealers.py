"""Deals for those of OpenSpiel's card games whose own resamplers leak hidden cards or fail.

In Euchre and Oh Hell they keep the set of undealt cards, and in Hearts the cards being passed to the player.
Poker's builds every possible deal to choose one, and crashes with more than two players.
Each function here reads only what the mover has seen, and gives a function that draws a whole history.
"""

import math
import random
from collections.abc import Callable, Iterable
from typing import Any

from mctsplan.adapters.open_spiel.hands import Hands

Dealer = Callable[[random.Random], list[int]]
Play = tuple[int, int]
"""A player and a card."""

_EUCHRE_CARDS, _EUCHRE_HAND, _JACK = 24, 5, 2
_FIRST_TRUMP, _ALONE, _TOGETHER = 25, 29, 30
_DECK, _HEARTS_HAND, _PASSED = 52, 13, 3


def oh_hell(state: Any) -> Dealer:
    game, me, history = state.get_game(), state.current_player(), state.history()
    players, suits, size = game.num_players(), game.get_parameters()["num_suits"], history[0]
    deck = range(math.prod(game.get_parameters()[name] for name in ("num_suits", "num_cards_per_suit")))
    end = 2 + players * size
    plays = _plays(state, end + 1 + players)
    known = _played_by_each(plays, players)
    known[me] = history[2 + me : end : players]
    barred = _barred(plays, players, players, deck, lambda card: card % suits)
    hands = Hands(set(deck) - {history[end]}, known, [size] * players, barred)
    return lambda rng: history[:2] + _in_turn(hands.draw(rng)[:players]) + history[end:]


def euchre(state: Any) -> Dealer:
    me, history, end = state.current_player(), state.history(), 1 + 4 * _EUCHRE_HAND
    dealer, upcard, later = history[0], history[end], history[end + 1 :]
    places = [place for place, action in enumerate(later) if action < _EUCHRE_CARDS]
    chosen = next((place for place, action in enumerate(later) if action in (_ALONE, _TOGETHER)), len(later))
    discard = places[0] if places and places[0] < chosen and me != dealer else None
    plays = [play for play in _plays(state, end + 1 + chosen) if play[1] < _EUCHRE_CARDS]
    trump = next((action - _FIRST_TRUMP for action in later if _FIRST_TRUMP <= action < _ALONE), 0)
    left_bower = 4 * _JACK + 3 - trump

    known = [[card for card in cards if card != upcard] for cards in _played_by_each(plays, 4)]
    known[me] = history[1 + (me - dealer) % 4 : end : 4]
    sizes = [_EUCHRE_HAND - (player == dealer and discard is not None) for player in range(4)]
    deck = set(range(_EUCHRE_CARDS)) - {upcard}
    barred = _barred(
        plays, 4, 4 - later.count(_ALONE), deck, lambda card: trump if card == left_bower else card % 4
    )
    hands = Hands(deck, known, sizes, barred)

    def deal(rng: random.Random) -> list[int]:
        *held, kitty = hands.draw(rng)
        actions = list(later)
        if discard is not None:
            actions[discard] = kitty[0]
            held[dealer].append(kitty[0])
        return [dealer, *_in_turn(held[dealer:] + held[:dealer]), upcard, *actions]

    return deal


def hearts(state: Any) -> Dealer:
    me, history = state.current_player(), state.history()
    shift, end = history[0], 1 + _DECK
    start = end + (4 * _PASSED if shift else 0)
    mine = history[1 + me : end : 4]
    passes = [history[at : min(at + _PASSED, start)] for at in range(end, end + 4 * _PASSED, _PASSED)]
    if len(history) < start:
        return _hearts_while_passing(shift, me, mine, passes)

    taker, giver, plays = (me + shift) % 4, (me - shift) % 4, _plays(state, start)
    known = _played_by_each(plays, 4)
    known[me] = [card for card in mine if card not in passes[me]] + passes[giver]
    known[taker] = list({*known[taker], *passes[me]})
    barred = _barred(plays, 4, 4, range(_DECK), lambda card: card % 4)
    hands = Hands(range(_DECK), known, [_HEARTS_HAND] * 4, barred)
    seen = {me: passes[me], giver: sorted(passes[giver])}

    def deal(rng: random.Random) -> list[int]:
        held, given = hands.draw(rng), []
        for player in range(4):
            taken = held[(player + shift) % 4]
            given.append(seen[player] if player in seen else rng.sample(taken, len(passes[player])))
        dealt = [
            [card for card in held[player] if card not in given[(player - shift) % 4]] + given[player]
            for player in range(4)
        ]
        return [shift, *_in_turn(dealt), *(card for cards in given for card in cards), *history[start:]]

    return deal


def _hearts_while_passing(shift: int, me: int, mine: list[int], passes: list[list[int]]) -> Dealer:
    known = [mine if player == me else [] for player in range(4)]
    hands = Hands(range(_DECK), known, [_HEARTS_HAND] * 4, [frozenset()] * 4)

    def deal(rng: random.Random) -> list[int]:
        held = hands.draw(rng)[:4]
        earlier = [card for hand in held[:me] for card in hand[:_PASSED]]
        return [shift, *_in_turn(held), *earlier, *passes[me]]

    return deal


def poker(state: Any) -> Dealer:
    game, me, history = state.get_game(), state.current_player(), state.history()
    size = game.get_parameters()["numHoleCards"]
    start, end = me * size, game.num_players() * size
    mine = sorted(history[start : start + size])
    board = [card for player, card in _plays(state, end) if player < 0]
    unseen = sorted(set(game.new_initial_state().legal_actions()).difference(mine, board))

    def deal(rng: random.Random) -> list[int]:
        others = rng.sample(unseen, end - size)
        return others[:start] + mine + others[start:] + history[end:]

    return deal


def _plays(state: Any, start: int) -> list[Play]:
    return [(step.player, step.action) for step in state.full_history()[start:]]


def _played_by_each(plays: list[Play], players: int) -> list[list[int]]:
    return [[card for who, card in plays if who == player] for player in range(players)]


def _barred(
    plays: list[Play], players: int, in_a_trick: int, deck: Iterable[int], suit_of: Callable[[int], int]
) -> list[frozenset[int]]:
    """For each player, the cards of the suits that they have failed to follow."""
    voids: list[set[int]] = [set() for _ in range(players)]
    for place, (player, card) in enumerate(plays):
        led = suit_of(plays[place - place % in_a_trick][1])
        if suit_of(card) != led:
            voids[player].add(led)
    return [frozenset(card for card in deck if suit_of(card) in suits) for suits in voids]


def _in_turn(hands: list[list[int]]) -> list[int]:
    return [card for cards in zip(*hands, strict=True) for card in cards]


DEALERS: dict[str, Callable[[Any], Dealer]] = {
    "euchre": euchre,
    "hearts": hearts,
    "oh_hell": oh_hell,
    "universal_poker": poker,
}
