"""Toy text. Taxi's fickle passenger and Blackjack's hole card are drawn before they are shown."""

from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.known_envs.profile import EnvProfile

_DECK = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10)
_ABOARD = 4


class Tabular(EnvProfile):
    known = True
    repeats = True
    state: tuple[str, ...] = ("s",)
    tables = ("P", "desc", "initial_state_distrib", "_cliff")
    bookkeeping = ("lastaction", "taxi_orientation", "window", "window_surface", "clock")

    def was_reset(self, core: Any) -> bool:
        return hasattr(core, "s")

    def observe(self, core: Any) -> Any:
        return int(core.s)

    def ignores_draws(self, core: Any) -> bool:
        return all(
            len(outcomes) == 1 or len({outcome[1:] for outcome in outcomes if outcome[0] > 0}) == 1
            for row in core.P.values()
            for outcomes in row.values()
        )


class FrozenLake(Tabular):
    def finished(self, core: Any) -> bool:
        outcomes = [outcome for listed in core.P[core.s].values() for outcome in listed]
        return all(ends and state == core.s for _, state, _, ends in outcomes)


class CliffWalking(Tabular):
    def finished(self, core: Any) -> bool:
        return bool(core.s == core.nS - 1)


class Taxi(Tabular):
    """A fickle passenger decides at reset whether to change destination on the first move aboard."""

    state = ("s", "fickle_step")
    hidden = ("fickle_step",)
    _under_way = False

    def finished(self, core: Any) -> bool:
        _, _, passenger, destination = core.decode(core.s)
        return bool(passenger == destination)

    def mask(self, core: Any) -> Any:
        return core.action_mask(core.s)

    def ignores_draws(self, core: Any) -> bool:
        return not core.fickle_passenger and super().ignores_draws(core)

    def conceals(self, core: Any) -> bool:
        # Passing another stand looks the same as a pickup there, so remember whether the ride has begun.
        self._under_way = not self._may_change(core)
        return bool(core.fickle_passenger)

    def redraw(self, core: Any, generator: np.random.Generator) -> None:
        core.fickle_step = self._may_change(core) and generator.random() < core.fickle_probability

    def _may_change(self, core: Any) -> bool:
        row, column, passenger, destination = core.decode(core.s)
        at_a_pickup = (row, column) in core.locs and (row, column) != core.locs[destination]
        return bool(passenger != _ABOARD or (at_a_pickup and not self._under_way))


class Blackjack(EnvProfile):
    """The deck is infinite, so the hole card is independent of all that the player has seen."""

    known = True
    repeats = True
    state = hidden = ("player", "dealer")
    bookkeeping = ("dealer_top_card_suit", "dealer_top_card_value_str", "screen", "clock")

    def was_reset(self, core: Any) -> bool:
        return hasattr(core, "player")

    def finished(self, core: Any) -> bool:
        return sum(core.player) > 21 or len(core.dealer) > 2

    def observe(self, core: Any) -> Any:
        return core._get_obs()

    def conceals(self, core: Any) -> bool:
        """A subclass may deal both cards face up."""
        hand, seen = core.dealer, []
        try:
            for hole in (2, 9):
                core.dealer = [hand[0], hole]
                seen.append(repr(core._get_obs()))
        finally:
            core.dealer = hand
        return seen[0] == seen[1]

    def redraw(self, core: Any, generator: np.random.Generator) -> None:
        core.dealer[1] = _DECK[int(generator.random() * len(_DECK))]

    def public_state(self, core: Any, usual_rules: bool) -> Any:
        if not usual_rules:
            return [[int(card) for card in core.player], int(core.dealer[0])]
        total = int(sum(core.player))
        soft = 1 in core.player and total <= 11
        return [total, soft, soft and total == 11 and len(core.player) == 2, int(core.dealer[0])]
