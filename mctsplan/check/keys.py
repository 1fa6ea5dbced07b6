"""Checks that a model's `key` merges only states that have the same future."""

from typing import Any

import numpy as np

from mctsplan.check.states import Fingerprints, fingerprints
from mctsplan.check.trial import Trail
from mctsplan.errors import ProblemError
from mctsplan.model.definition import copy_state
from mctsplan.model.rules import Rules
from mctsplan.native.random import Random

_LOOKAHEAD = 8


class KeyAudit:
    """Plays on from any two different states that it meets with the same key."""

    def __init__(self, rules: Rules, remedy: str) -> None:
        self._rules, self._remedy = rules, remedy
        self._first_met: dict[int, tuple[Any, Fingerprints, Trail, int]] = {}
        self._comparisons = 0

    def meet(self, key: int, state: Any, trail: Trail) -> None:
        prints = fingerprints(state)
        if key not in self._first_met:
            self._first_met[key] = copy_state(state), prints, trail, len(trail.actions)
        other, other_prints, other_trail, length = self._first_met[key]
        if prints != other_prints and (divergence := self._divergence(copy_state(state), copy_state(other))):
            raise ProblemError(
                f"{self._rules.name}.key gives {key} both for {state} and for {other}, which arises "
                f"{Trail(other_trail.origin, other_trail.actions[:length])}. Yet {divergence}, "
                f"and the search would take them for one state. {self._remedy}"
            )

    def _divergence(self, one: Any, other: Any) -> str | None:
        """Words for how the two states differ under the same actions and random numbers, or None."""
        rules = self._rules
        played: list[Any] = []
        self._comparisons += 1
        seed = self._comparisons
        choices, env_rng, same_env_rng = Random(-seed), Random(seed), Random(seed)
        for _ in range(_LOOKAHEAD):
            when = f" after {played}" if played else ""
            if rules.player(one) != rules.player(other):
                return f"different players are to move{when}"
            if rules.masked and set(rules.legal(one)) != set(rules.legal(other)):
                return f"their legal actions differ{when}"
            action = rules.any_action(one, choices)
            played.append(np.asarray(action).tolist())
            reward, done = rules.step(one, action, env_rng)
            other_reward, other_done = rules.step(other, action, same_env_rng)
            if done != other_done:
                return f"the actions {played} end the episode from only one of them"
            if not np.allclose(reward, other_reward):
                return f"the last of the actions {played} earns {reward} or {other_reward}"
            if done:
                break
        return None
