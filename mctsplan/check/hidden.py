"""Whether a model whose state is hidden observes, weighs and redraws it as a search assumes."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

from mctsplan.check import answers
from mctsplan.check.games import Ask
from mctsplan.check.states import fingerprints, first_difference
from mctsplan.errors import ProblemError
from mctsplan.model.definition import copy_state, observation_of
from mctsplan.model.observations import ObservationHashes, ObservationVectors
from mctsplan.model.rules import Rules
from mctsplan.native.random import Random

Alter = Callable[[str, Any, int], Any]


class HiddenAudit:
    """`alter(method, state, seed)` gives a copy of a state that the method has changed at random."""

    def __init__(self, rules: Rules, ask: Ask, alter: Alter) -> None:
        self._rules, self._model, self._name = rules, rules.model, rules.name
        self._ask, self._alter = ask, alter
        weighs = hasattr(rules.model, "likelihood")
        self._percepts = ObservationVectors(rules.model.observation_space, rules.name) if weighs else None
        self._earlier: Any = None

    def examine_observations(self, state: Any) -> None:
        players = range(self._rules.players)
        for seen in self._ask("observe", lambda: [observation_of(self._model, state, at) for at in players]):
            answers.require_percept(self._rules, seen)

    def examine_likelihood(self, state: Any) -> None:
        """Only after a step that goes on: before the first and after the last, nothing need be measured."""
        if not self._percepts:
            return
        seen = observation_of(self._model, state, self._rules.player(state))
        seen = self._percepts.decode(self._percepts.encode(copy_state(seen)))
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
        if not isinstance(density, Real) or not 0 <= float(density) < math.inf:
            raise ProblemError(
                f"{self._name}.likelihood gave {density!r} for {seen!r}. Return one finite number of at "
                "least 0: a probability or a density, and not its logarithm."
            )
        return float(density)

    def examine_redraws(self, state: Any, choices: Random) -> None:
        if hasattr(self._model, "perturb"):
            self._alter("perturb", state, choices.integers(2**53))
        if hasattr(self._model, "resample"):
            seed, other_seed = choices.integers(2**53), choices.integers(2**53)
            dealt = self._alter("resample", state, seed)
            self._require_same_view(state, dealt)
            self._require_blind(state, dealt, other_seed)

    def _require_same_view(self, state: Any, dealt: Any) -> None:
        rules, mover = self._rules, self._rules.player(state)
        seen, seen_then = (observation_of(self._model, one, mover) for one in (state, dealt))
        if rules.player(dealt) != mover:
            change = f"the player to move from {mover} to {rules.player(dealt)}"
        elif ObservationHashes().encode(seen) != ObservationHashes().encode(seen_then):
            change = f"what the player to move observes from {seen!r} to {seen_then!r}"
        elif set(rules.legal(state)) != set(rules.legal(dealt)):
            change = f"the legal actions from {rules.legal(state).tolist()} to {rules.legal(dealt).tolist()}"
        else:
            return
        raise ProblemError(
            f"{self._name}.resample changes {change}. Redraw only what that player cannot see."
        )

    def _require_blind(self, state: Any, dealt: Any, seed: int) -> None:
        """The two states differ only in what is hidden, so one seed must turn them into the same state."""
        one, other = (self._alter("resample", start, seed) for start in (state, dealt))
        if part := first_difference(fingerprints(one), fingerprints(other)):
            raise ProblemError(
                f"{self._name}.resample gives two values of {part} from the same rng, in states that differ "
                "only in what is hidden, so a search would peek. Draw from what the player to move knows "
                "alone: rebuild the unseen cards in a fixed order before shuffling them."
            )
