"""Dealing unseen cards into hands."""

import random
from collections.abc import Iterable
from functools import cache


class Hands:
    """Draws uniformly among the deals that give each player their known cards, and none that is barred.

    Cards that are left over go into one more hand, the last.
    """

    def __init__(
        self, deck: Iterable[int], known: list[list[int]], sizes: list[int], barred: list[frozenset[int]]
    ) -> None:
        self._known = [*map(sorted, known), []]
        self._unseen = sorted(set(deck).difference(*known))
        self._needs = [size - len(cards) for size, cards in zip(sizes, known, strict=True)]
        self._needs.append(len(self._unseen) - sum(self._needs))
        # Hands with the same barred cards are dealt as one pile, which leaves fewer cases to count.
        groups: dict[frozenset[int], list[int]] = {}
        for hand, cards in enumerate([*barred, frozenset()]):
            if self._needs[hand]:
                groups.setdefault(cards.intersection(self._unseen), []).append(hand)
        self._bars, self._groups = list(groups), list(groups.values())
        self._room = tuple(sum(self._needs[hand] for hand in group) for group in self._groups)
        self._choices = cache(self._find_choices)

    def draw(self, rng: random.Random) -> list[list[int]]:
        hands = [list(cards) for cards in self._known]
        for group, pile in zip(self._groups, self._draw_piles(rng), strict=True):
            rng.shuffle(pile)
            for hand in group:
                hands[hand] += [pile.pop() for _ in range(self._needs[hand])]
        return hands

    def _draw_piles(self, rng: random.Random) -> list[list[int]]:
        if len(self._groups) == 1:
            return [list(self._unseen)]
        piles: list[list[int]] = [[] for _ in self._groups]
        room = self._room
        for card in reversed(self._unseen):
            ways, choices = self._choices(room)
            rest = rng.randrange(ways)
            for group, after, share in choices:
                if (rest := rest - share) < 0:
                    piles[group].append(card)
                    room = after
                    break
        return piles

    def _find_choices(self, room: tuple[int, ...]) -> tuple[int, list[tuple[int, tuple[int, ...], int]]]:
        """Count the ways to deal the first unseen cards into piles with this much room.

        Also list, for the last of those cards, each pile that can take it, the room left and the ways then.
        """
        if not any(room):
            return 1, []
        card, choices = self._unseen[sum(room) - 1], []
        for group, free in enumerate(room):
            if free and card not in self._bars[group]:
                after = (*room[:group], free - 1, *room[group + 1 :])
                choices.append((group, after, self._choices(after)[0]))
        return sum(share for *_, share in choices), choices
