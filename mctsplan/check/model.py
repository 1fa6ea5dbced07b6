"""Random play in a model that runs as Python, with every answer examined."""

import copy
import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

from mctsplan.adapters.models.misnamed import misnamed_members
from mctsplan.adapters.python_state.digests import digest
from mctsplan.check import answers, macros
from mctsplan.check.attributes import AttributeWatch
from mctsplan.check.games import GameAudit
from mctsplan.check.hidden import HiddenAudit
from mctsplan.check.keys import KeyAudit
from mctsplan.check.notation import examine_notation
from mctsplan.check.sequences import SequenceAudit, is_audited
from mctsplan.check.states import fingerprints, first_difference, shared_between, shared_within
from mctsplan.check.trial import Trial
from mctsplan.errors import ProblemError
from mctsplan.model.compiled_adapter import require_same_layout
from mctsplan.model.compiler.packing import pack
from mctsplan.model.definition import State, copy_state, is_compiled, is_hidden
from mctsplan.model.rules import Rules
from mctsplan.native.random import Random

_ONLY_RNG = "Draw random numbers only from the `rng` argument, and keep all that changes in the state."


class ModelTrial(Trial):
    def __init__(self, model: Any) -> None:
        self._model, self._rules, self._name = model, Rules(model), type(model).__name__
        self._keys = KeyAudit(self._rules, "Let it cover all that bears on the future, or remove it.")
        self._attributes = AttributeWatch(model)
        self._sequences = SequenceAudit(self._rules) if is_audited(self._rules) else None
        self._games = GameAudit(self._rules, self._ask)
        self._hidden = HiddenAudit(self._rules, self._ask, self._alter) if is_hidden(model) else None
        self._moved = self._drew = False
        answers.require_declarations(self._rules)

    def origin(self, seed: int) -> str:
        return macros.origin_of(self._model, seed)

    def start(self, seed: int) -> None:
        # One generator serves `initial_state` and `step` alone, so that a user can replay a trail.
        self._rng, self._choices = Random(seed), Random(~seed)
        self._guided, self._tactical = seed % 2 == 1, macros.is_tactical(self._model, seed)
        twin = self._model.initial_state(Random(seed))
        self._state = state = self._model.initial_state(self._rng)
        self._examine_start(state, twin)
        self._attributes.begin()
        self._first = copy_state(state)
        self._packed = pack(vars(state), "state") if is_compiled(self._model) else None
        self._examine_observation()
        if self._tactical:
            self._state = state = self._with_tactic()
        self._games.start()
        if self._sequences:
            self._sequences.start(state)

    def _examine_start(self, state: Any, twin: Any) -> None:
        method = f"{self._name}.initial_state"
        if is_compiled(self._model) and not isinstance(state, State):
            raise ProblemError(f"{method} returned {state!r}. Compiled code needs a mctsplan.State(...).")
        if shared := shared_between(state, twin):
            raise ProblemError(
                f"{method} gives every episode the same {shared}, so a step in one changes the others. "
                "Make a new one, or a copy, at each call. A constant belongs on self."
            )
        if type(state) is State and (pair := shared_within(state)):
            raise ProblemError(
                f"{method} makes {pair[0]} and {pair[1]} share memory, which in a copy they do not. "
                "Give each its own array."
            )
        if part := first_difference(fingerprints(state), fingerprints(twin)):
            raise ProblemError(f"{method} gave two values of {part} from the same rng. {_ONLY_RNG}")

    def choose(self) -> Any:
        rules, model, state = self._rules, self._model, self._state
        if rules.players > 1:
            answers.require_player(rules, self._ask("player", lambda: model.player(state)))
        legal = self._ask("legal_actions", lambda: rules.legal(state)) if rules.masked else None
        if legal is not None:
            answers.require_distinct(rules, legal)
        if hasattr(model, "key"):
            key = self._ask("key", lambda: rules.key(state))
            if not self._tactical:  # a key need not tell tactics apart, since each has a tree of its own
                self._keys.meet(key, state, self.trail)
        if hasattr(model, "leaf_value"):
            answers.require_finite(
                rules, self._ask("leaf_value", lambda: model.leaf_value(state)), "leaf_value"
            )
        self._games.examine(state, self._choices)
        if rules.players > 1 and len(self.trail.actions).bit_count() <= 1:  # text is slow to make
            examine_notation(rules, copy_state(state))
        if self._hidden:
            self._hidden.examine_redraws(state, self._choices)
        # A tactic can take a solver to choose, so it is tried only after 1, 2, 4, 8... steps.
        if (
            hasattr(model, "choose_tactic")
            and not self._tactical
            and len(self.trail.actions).bit_count() == 1
        ):
            self._with_tactic()
        if hasattr(model, "bound") and self._sequences:
            self._sequences.note_bound(self._ask("bound", lambda: model.bound(state)))
        if rules.actions.count and (hasattr(model, "prior") or hasattr(model, "action_code")):
            self._examine_weights(rules.any_action(state, self._choices))
        if hasattr(model, "propose_action") and not rules.actions.count:
            self._suggestion("propose_action", legal)
        if hasattr(model, "rollout_policy"):
            action = self._suggestion("rollout_policy", legal)
            if self._guided:  # a policy reaches states that random play does not
                return action
        return rules.any_action(state, self._choices)

    def _examine_weights(self, action: int) -> None:
        model, state = self._model, self._state
        if hasattr(model, "prior"):
            prior = self._ask("prior", lambda: model.prior(state, action))
            if not (isinstance(prior, Real) and math.isfinite(prior)):
                whose = ", for the player to move" * (self._rules.players > 1)
                raise ProblemError(
                    f"{self._name}.prior gave {prior!r} for {action}. It must be a finite number{whose}."
                )
        if hasattr(model, "action_code"):
            code = self._ask("action_code", lambda: model.action_code(state, action))
            if not isinstance(code, Integral):
                raise ProblemError(
                    f"{self._name}.action_code returned {code!r}. It must be one whole number."
                )

    def _suggestion(self, method: str, legal: Any) -> Any:
        seed = self._choices.integers(2**53)
        action = self._ask(method, lambda: getattr(self._model, method)(self._state, Random(seed)))
        return answers.require_action(self._rules, action, legal, method)

    def _ask(self, method: str, call: Callable[[], Any]) -> Any:
        """The answer of a method that must change nothing, and say the same when asked again."""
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
        for twin in (one, other):
            answer = getattr(self._model, method)(twin, Random(seed))
            self._examine_change(state, twin, method)
            if isinstance(answer, type(state)) and answer is not twin:
                raise ProblemError(
                    f"{self._name}.{method} returned a new state, which is ignored. Change it in place."
                )
        if part := first_difference(fingerprints(one), fingerprints(other)):
            raise ProblemError(
                f"{self._name}.{method} gave two values of {part} from the same rng. {_ONLY_RNG}"
            )
        return one

    def _with_tactic(self) -> Any:
        state = copy_state(self._state)
        macros.set_tactic(self._rules, state)
        self._examine_change(self._state, state, "choose_tactic")
        return state

    def _examine_change(self, before: Any, after: Any, method: str) -> None:
        self._refuse_change(self._attributes.changed(), method)
        if self._packed:
            answers.require_layout(self._rules, before, after, method)

    def step(self, action: Any) -> tuple[Any, bool]:
        rules, state, rng = self._rules, self._state, self._rng
        twin, twin_rng, before = copy_state(state), copy.copy(rng), fingerprints(state)
        undrawn = bytes(rng)
        reward, done = answers.checked_step(rules, state, action, rng)
        self._refuse_change(self._attributes.changed(), "step")
        after = fingerprints(state)
        self._moved, self._drew = self._moved or after != before, self._drew or bytes(rng) != undrawn

        again = answers.checked_step(rules, twin, action, twin_rng)
        part = first_difference(after, fingerprints(twin))
        if part or digest(again) != digest((reward, done)):
            advice = " Declare it as step(self, state, action, rng)." if rules.deterministic else ""
            raise ProblemError(
                f"{self._name}.step gave two values of {part or '(reward, done)'} for the same arguments. "
                f"{_ONLY_RNG}{advice}"
            )
        if self._packed:
            require_same_layout(self._name, self._first, self._packed, state)
        self._examine_observation()
        if not done:
            self._examine_sequel(action)
        self._games.note_step(state, action, reward, done)
        if self._sequences:
            self._sequences.note_step(action, reward, done)
        return reward, done

    def _examine_sequel(self, action: Any) -> None:
        model, state = self._model, self._state
        if self._hidden:
            self._hidden.examine_likelihood(state)
        if hasattr(model, "continuation"):
            onward = self._ask("continuation", lambda: model.continuation(state, action))
            macros.require_continuation(self._rules, state, action, onward)

    def finish(self) -> None:
        self._refuse_change(self._attributes.changed_in_episode(), "step, or another of its methods,")

    def _refuse_change(self, part: str | None, method: str) -> None:
        if part:
            raise ProblemError(
                f"{self._name}.{method} changes {part}, but the search rewinds only the state. {_ONLY_RNG}"
            )

    def _examine_observation(self) -> None:
        if self._hidden:
            self._hidden.examine_observations(self._state)
        elif hasattr(self._model, "observe"):
            observation = self._ask("observe", lambda: self._model.observe(self._state))
            answers.require_observation(self._rules, observation)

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
