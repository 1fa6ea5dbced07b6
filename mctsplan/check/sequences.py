"""Checks that a model's `bound` and `improve` agree with the episodes that it plays."""

from typing import Any

import numpy as np

from mctsplan.errors import ProblemError
from mctsplan.model import answers
from mctsplan.model.definition import copy_state
from mctsplan.model.rules import Rules
from mctsplan.native.effort import Effort
from mctsplan.native.random import Random

IMPROVED_EPISODES = 3
IMPROVING_STEPS = 30
_SLACK = 1e-9


class SequenceAudit:
    """Follows each episode of a deterministic model with one player."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._model = rules, rules.model
        self._discount = getattr(rules.model, "discount", 1.0)
        self._improvements_left = IMPROVED_EPISODES * hasattr(rules.model, "improve")
        self.worsens = False

    def start(self, state: Any) -> None:
        self._first = copy_state(state)
        self._actions: list[int] = []
        self._rewards: list[float] = []
        self._bounds: list[float] = []

    def note_bound(self, bound: Any) -> None:
        self._bounds.append(answers.bound(self._rules.name, bound))

    def note_step(self, action: int, reward: float, done: bool) -> None:
        self._actions.append(action)
        self._rewards.append(reward)
        if not done:
            return
        for depth, bound in enumerate(self._bounds):
            self._require_within(bound, self._rewards[depth:], depth)
        if self._improvements_left:
            self._improvements_left -= 1
            self._try_improve(0)
            self._try_improve(len(self._actions) // 2)

    def _total(self, rewards: list[float]) -> float:
        return float(np.dot(rewards, self._discount ** np.arange(len(rewards))))

    def _require_within(self, bound: float, rewards: list[float], depth: int) -> None:
        total = self._total(rewards)
        if total > bound + _SLACK * max(abs(total), 1):
            raise ProblemError(
                f"{self._rules.name}.bound gave {bound:.10g} after {depth} actions, but {total:.10g} was "
                "earned from there. It must never be below the best return still to come: loosen it."
            )

    def _try_improve(self, depth: int) -> None:
        state = copy_state(self._first)
        for action in self._actions[:depth]:
            self._rules.step(state, action, Random(0))
        given = np.array(self._actions[depth:], np.int64)
        better = self._model.improve(copy_state(state), given, Random(depth), Effort(IMPROVING_STEPS))
        rewards = self._replay(state, answers.improve(self._rules.name, better), depth)
        before = self._total(self._rewards[depth:])
        self.worsens |= self._total(rewards) < before - _SLACK * abs(before)
        if self._bounds:
            self._require_within(self._bounds[depth], rewards, depth)

    def _replay(self, state: Any, actions: list[int], depth: int) -> list[float]:
        gave = f"From the state after {depth} actions, {self._rules.name}.improve gave {actions}"
        remedy = "Return actions that play from the state that it is given to the end of the episode."
        rewards, done = [], False
        for place, action in enumerate(actions):
            if done or action not in self._rules.legal(state):
                fault = "comes after the end" if done else "is not legal there"
                raise ProblemError(f"{gave}, in which {action}, at place {place}, {fault}. {remedy}")
            reward, done = self._rules.step(state, action, Random(0))
            rewards.append(reward)
        if not done:
            raise ProblemError(f"{gave}, which stop before the end. {remedy}")
        return rewards


def is_audited(rules: Rules) -> bool:
    return rules.deterministic and rules.players == 1 and rules.actions.count > 0
