"""Checks of `likelihood`, `perturb` and `resample` in a model whose state is hidden."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mctsplan.check.games import Ask
from mctsplan.check.states import fingerprints, first_difference
from mctsplan.errors import ProblemError
from mctsplan.model import answers
from mctsplan.model.definition import copy_state, observation_of
from mctsplan.model.observations import ObservationHashes, ObservationVectors
from mctsplan.model.rules import Rules
from mctsplan.native.random import Random

Alter = Callable[[str, Any, int], Any]
"""`alter(method, state, seed)` returns a copy of the state that the named method has changed at random."""


class HiddenAudit:
    """Examines the states of random episodes."""

    def __init__(self, rules: Rules, ask: Ask, alter: Alter) -> None:
        self._rules, self._model, self._name = rules, rules.model, rules.name
        self._ask, self._alter = ask, alter
        has_likelihood = hasattr(rules.model, "likelihood")
        self._vectors = (
            ObservationVectors(rules.model.observation_space, rules.name) if has_likelihood else None
        )
        self._earlier: Any = None

    def examine_likelihood(self, state: Any) -> None:
        """Call only between two steps. A first or last observation may be a placeholder."""
        if not self._vectors:
            return
        seen = observation_of(self._model, state, self._rules.player(state))
        seen = self._vectors.decode(self._vectors.encode(copy_state(seen)))
        if self._likelihood(state, seen) == 0:
            raise ProblemError(
                f"{self._name}.likelihood is 0 for {seen!r}, which is what observe shows in that state, so a "
                "belief would drop the true state. Give the density of the noise that step draws."
            )
        if self._earlier is not None:
            self._likelihood(state, self._earlier)
        self._earlier = seen

    def _likelihood(self, state: Any, seen: Any) -> float:
        density = self._ask("likelihood", lambda: self._model.likelihood(state, copy_state(seen)))
        if np.ndim(density):  # a search in Python takes an array of one, but compiled code does not
            raise ProblemError(f"{self._name}.likelihood gave {density!r}. Return a number, not an array.")
        return answers.likelihood(self._name, density)

    def examine_redraws(self, state: Any, choices: Random) -> None:
        if hasattr(self._model, "perturb"):
            self._alter("perturb", state, choices.integers(2**53))
        if hasattr(self._model, "resample"):
            seed, other_seed = choices.integers(2**53), choices.integers(2**53)
            resampled = self._alter("resample", state, seed)
            self._require_same_view(state, resampled)
            self._require_no_peeking(state, resampled, other_seed)

    def _require_same_view(self, state: Any, resampled: Any) -> None:
        rules, mover = self._rules, self._rules.player(state)
        seen, seen_then = (observation_of(self._model, one, mover) for one in (state, resampled))
        if rules.player(resampled) != mover:
            change = f"the player to move from {mover} to {rules.player(resampled)}"
        elif ObservationHashes().encode(seen) != ObservationHashes().encode(seen_then):
            change = f"what the player to move observes from {seen!r} to {seen_then!r}"
        elif set(rules.legal(state)) != set(rules.legal(resampled)):
            change = (
                f"the legal actions from {rules.legal(state).tolist()} to {rules.legal(resampled).tolist()}"
            )
        else:
            return
        raise ProblemError(
            f"{self._name}.resample changes {change}. Redraw only what that player cannot see."
        )

    def _require_no_peeking(self, state: Any, resampled: Any, seed: int) -> None:
        """The two states differ only in what is hidden, so one seed must turn them into the same state."""
        one, other = (self._alter("resample", start, seed) for start in (state, resampled))
        if part := first_difference(fingerprints(one), fingerprints(other)):
            raise ProblemError(
                f"{self._name}.resample gives two values of {part} from the same rng, in states that differ "
                "only in what is hidden, so a search would peek. Draw from what the player to move knows "
                "alone: rebuild the unseen cards in a fixed order before shuffling them."
            )
