"""Random play in a model that runs as Python, with every answer examined."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

from mctsplan.adapters.models.misnamed import misnamed_members
from mctsplan.adapters.python_state.digests import digest
from mctsplan.check import answers
from mctsplan.check.games import GameAudit
from mctsplan.check.hidden import HiddenAudit
from mctsplan.check.keys import KeyAudit
from mctsplan.check.notation import examine_notation
from mctsplan.check.sequences import SequenceAudit, is_audited
from mctsplan.check.states import (
    AttributeWatch,
    fingerprints,
    first_difference,
    shared_between,
    shared_within,
)
from mctsplan.check.trial import ModelTrial
from mctsplan.errors import ProblemError
from mctsplan.model.answers import action_code, action_or_none
from mctsplan.model.compiled_adapter import require_same_layout
from mctsplan.model.compiler.packing import pack
from mctsplan.model.definition import State, copy_state, is_compiled, is_hidden, observation_of
from mctsplan.native.random import Random

_ONLY_RNG = "Draw random numbers only from the `rng` argument, and keep all that changes in the state."


class PythonTrial(ModelTrial):
    """Calls every method twice, to see that its answer is valid, repeats and changes only what it may."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self._keys = KeyAudit(self._rules, "Let it cover all that bears on the future, or remove it.")
        self._attributes = AttributeWatch(model)
        self._sequences = SequenceAudit(self._rules) if is_audited(self._rules) else None
        self._games = GameAudit(self._rules, self._ask)
        self._hidden = HiddenAudit(self._rules, self._ask, self._alter) if is_hidden(model) else None
        self._moved = self._drew = False
        answers.require_declarations(self._rules)

    def start(self, seed: int) -> None:
        other = self._model.initial_state(Random(seed))
        super().start(seed)
        self._examine_start(self._state, other)
        self._attributes.begin()
        self._first = copy_state(self._state)
        self._packed = pack(vars(self._state), "state") if is_compiled(self._model) else None
        self._examine_observations()
        if self._tactical:
            self._state = self._with_tactic()
        self._games.start()
        if self._sequences:
            self._sequences.start(self._state)

    def _examine_start(self, state: Any, other: Any) -> None:
        method = f"{self._name}.initial_state"
        if is_compiled(self._model) and not isinstance(state, State):
            raise ProblemError(f"{method} returned {state!r}. Compiled code needs a mctsplan.State(...).")
        if shared := shared_between(state, other):
            raise ProblemError(
                f"{method} gives every episode the same {shared}, so a step in one changes the others. "
                "Make a new one, or a copy, at each call. A constant belongs on self."
            )
        if type(state) is State and (pair := shared_within(state)):
            raise ProblemError(
                f"{method} makes {pair[0]} and {pair[1]} share memory, which in a copy they do not. "
                "Give each its own array."
            )
        self._require_alike(state, other, "initial_state")

    def choose(self) -> Any:
        rules, model, state, steps = self._rules, self._model, self._state, len(self.trail.actions)
        if rules.players > 1:
            answers.require_player(rules, self._query("player"))
        legal = self._ask("legal_actions", lambda: rules.legal(state)) if rules.masked else None
        if legal is not None:
            answers.require_distinct(rules, legal)
        if hasattr(model, "key"):
            key = self._ask("key", lambda: rules.key(state))
            if not self._tactical:  # a key need not tell tactics apart, since each has a tree of its own
                self._keys.meet(key, state, self.trail)
        if hasattr(model, "leaf_value"):
            answers.require_finite(rules, self._query("leaf_value"), "leaf_value")
        self._games.examine(state, self._choices)
        if self._hidden:
            self._hidden.examine_redraws(state, self._choices)
        # Notation and tactics can be slow, so they are tried only after 1, 2, 4, 8... steps.
        if rules.players > 1 and steps.bit_count() <= 1:
            examine_notation(rules, copy_state(state))
        if hasattr(model, "choose_tactic") and not self._tactical and steps.bit_count() == 1:
            self._with_tactic()
        if hasattr(model, "bound") and self._sequences:
            self._sequences.note_bound(self._query("bound"))
        if hasattr(model, "prior"):
            answers.require_prior(rules, self._query("prior", rules.any_action(state, self._choices)))
        if hasattr(model, "action_code"):
            action_code(self._name, self._query("action_code", rules.any_action(state, self._choices)))
        if hasattr(model, "propose_action") and not rules.actions.count:
            answers.require_action(rules, self._query("propose_action"), legal, "propose_action")
        if hasattr(model, "rollout_policy"):
            action = answers.require_action(rules, self._query("rollout_policy"), legal, "rollout_policy")
            if self._guided:
                return action
        return rules.any_action(state, self._choices)

    def _query(self, method: str, action: Any = None) -> Any:
        """`_ask` a method about the present state. It gets the action and a generator if it takes them."""
        seed = self._choices.integers(2**53)
        return self._ask(
            method, lambda: self._rules.call(method, self._state, action=action, rng=Random(seed))
        )

    def _ask(self, method: str, call: Callable[[], Any]) -> Any:
        """Return `call()`, after checking that it changes nothing and gives the same answer again."""
        before = fingerprints(self._state)
        answer = copy.deepcopy(call())
        if part := first_difference(before, fingerprints(self._state)):
            raise ProblemError(
                f"{self._name}.{method} changes {part}. Only step may change the state: work on a copy, or "
                "undo the change before returning."
            )
        self._refuse_change(self._attributes.changed(), method)
        if digest(again := call()) != digest(answer):
            raise ProblemError(
                f"{self._name}.{method} gave {answer!r} and then {again!r} for the same arguments. "
                f"{_ONLY_RNG}"
            )
        return answer

    def _alter(self, method: str, state: Any, seed: int) -> Any:
        """A copy of the state, changed by a method that takes a generator."""
        one, other = copy_state(state), copy_state(state)
        for changed in (one, other):
            answer = getattr(self._model, method)(changed, Random(seed))
            self._examine_change(changed, method)
            if isinstance(answer, type(state)) and answer is not changed:
                raise ProblemError(
                    f"{self._name}.{method} returned a new state, which is ignored. Change it in place."
                )
        self._require_alike(one, other, method)
        return one

    def _require_alike(self, one: Any, other: Any, method: str) -> None:
        if part := first_difference(fingerprints(one), fingerprints(other)):
            raise ProblemError(
                f"{self._name}.{method} gave two values of {part} from the same rng. {_ONLY_RNG}"
            )

    def _with_tactic(self) -> Any:
        state = super()._with_tactic()
        self._examine_change(state, "choose_tactic")
        return state

    def _examine_change(self, state: Any, method: str) -> None:
        """Call after a method that may change the state."""
        self._refuse_change(self._attributes.changed(), method)
        if self._packed:
            require_same_layout(f"{self._name}.{method}", self._first, self._packed, state)

    def step(self, action: Any) -> tuple[Any, bool]:
        rules, state, rng = self._rules, self._state, self._rng
        other, other_rng, before = copy_state(state), copy.copy(rng), fingerprints(state)
        undrawn = bytes(rng)
        reward, done = answers.checked_step(rules, state, action, rng)
        self._examine_change(state, "step")
        after = fingerprints(state)
        self._moved, self._drew = self._moved or after != before, self._drew or bytes(rng) != undrawn

        again = answers.checked_step(rules, other, action, other_rng)
        part = first_difference(after, fingerprints(other))
        if part or digest(again) != digest((reward, done)):
            advice = " Declare it as step(self, state, action, rng)." if rules.deterministic else ""
            raise ProblemError(
                f"{self._name}.step gave two values of {part or '(reward, done)'} for the same arguments. "
                f"{_ONLY_RNG}{advice}"
            )
        self._examine_observations()
        if self._hidden and not done:
            self._hidden.examine_likelihood(state)
        if hasattr(self._model, "continuation") and not done:
            action_or_none(
                self._name, "continuation", self._query("continuation", action), rules.legal(state)
            )
        self._games.note_step(state, action, reward, done)
        if self._sequences:
            self._sequences.note_step(action, reward, done)
        return reward, done

    def finish(self) -> None:
        self._refuse_change(self._attributes.changed_in_episode(), "step, or another of its methods,")

    def _refuse_change(self, part: str | None, method: str) -> None:
        if part:
            raise ProblemError(
                f"{self._name}.{method} changes {part}, but the search rewinds only the state. {_ONLY_RNG}"
            )

    def _examine_observations(self) -> None:
        if hasattr(self._model, "observe"):
            for player in range(self._rules.players if self._hidden else 1):
                seen = self._ask("observe", partial(observation_of, self._model, self._state, player))
                answers.require_observation(self._rules, seen)

    def warnings(self) -> list[str]:
        found = misnamed_members(self._model)
        if self._games.missed_win:
            found.append(self._games.missed_win)
        if not self._moved:
            found.append("No step changed the state. `step` must change it in place, not assign a new one.")
        if not self._rules.deterministic and not self._drew:
            found.append(
                "No step drew from `rng`. If none ever does, leave that parameter out: "
                "a deterministic model is searched better."
            )
        if self._sequences and self._sequences.worsens:
            found.append(
                "`improve` made a sequence worse. The search ignores that: return the best one seen."
            )
        return found
