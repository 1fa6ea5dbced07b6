"""Playing a compiled model beside the same model in Python, and comparing every answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from mctsplan.adapters.models.problem import ModelProblem
from mctsplan.check.games import some_actions
from mctsplan.check.keys import KeyAudit
from mctsplan.check.sequences import IMPROVED_EPISODES, IMPROVING_STEPS, is_audited
from mctsplan.check.trial import ModelTrial
from mctsplan.errors import ProblemError
from mctsplan.model.compiled_adapter import CompiledAdapter
from mctsplan.model.definition import GAME_METHODS, copy_state, is_hidden, observation_of
from mctsplan.model.hidden_adapters import HiddenCompiledAdapter
from mctsplan.model.interface import ASK, GOING, ModelInterface, serve
from mctsplan.native.bits import mix
from mctsplan.native.effort import Effort
from mctsplan.native.random import Random

_CAUSES = (
    "In compiled code, whole numbers overflow at 64 bits, and a field or an array keeps its first type. "
    "Keep numbers within their types."
)
_KEY_REMEDY = "A compiled key has 64 bits. Fit it into those, or remove it."
_IMPROVED_ROOM = 100_000
_FUNCTIONS = {
    "leaf_value": ("value_leaf", "rewards"),
    "bound": ("find_bound", "rewards"),
    "winning_action": ("find_win", "action"),
    "heuristic_action": ("suggest", "action"),
    "continuation": ("continue_macro", "action"),
    "propose_action": ("propose", "vector"),
}
"""For a method, the interface's function that calls it, and the field in which its answer is left."""


class LockstepTrial(ModelTrial):
    """Both sides get the same states, actions and random numbers."""

    def __init__(self, model: Any, checked: bool = True) -> None:
        super().__init__(model)
        self._source, self._interface = ModelProblem(model, np.random.SeedSequence(0)), ModelInterface()
        kind = HiddenCompiledAdapter if is_hidden(model) else CompiledAdapter
        self._adapter = kind(self._interface, self._source, None, checked)
        self._determinise = 0
        self._keys = KeyAudit(self._rules, _KEY_REMEDY)
        # A rollout writes down what it played, which shows what the policy chose.
        self._interface.scripted = True
        self._adapter.provide("script", np.zeros(1, np.int32))
        self._adapter.provide("script_vectors", np.zeros((1, self._interface.dimensions)))
        self._adapter.provide("improved", np.zeros(_IMPROVED_ROOM, np.int32))
        self._interface.improved_room = _IMPROVED_ROOM
        self._improvements_left = IMPROVED_EPISODES * (hasattr(model, "improve") and is_audited(self._rules))

    def start(self, seed: int) -> None:
        super().start(seed)
        self.resume(self._with_tactic() if self._tactical else self._state)

    def resume(self, state: Any) -> None:
        self._state = state
        self._source.move_to(self._state)
        with self._compiled("key"):
            self._adapter.sync()
        if any(hasattr(self._model, method) for method in GAME_METHODS):
            self._adapter.load_for_games()
        # Take this function out of the interface, so that a rewind does not resample what is hidden.
        self._determinise, self._interface.determinise = self._interface.determinise or self._determinise, 0
        self._adapter.rewind()

    def choose(self) -> Any:
        rules, model, state, adapter = self._rules, self._model, self._state, self._adapter
        if rules.masked:
            with self._compiled("legal_actions"):
                legal = adapter.legal()
            self._compare("the legal actions", rules.legal(state).tolist(), legal)
        if hasattr(model, "key"):
            with self._compiled("key"):
                key = adapter.key()
            if not self._tactical:
                self._keys.meet(key, state, self.trail)
        for method in ("leaf_value", "winning_action", "heuristic_action"):
            self._compare_answer(method)
        if is_audited(rules):
            self._compare_answer("bound")
        if not rules.actions.count:
            self._compare_answer("propose_action")
        if self._interface.find_priors:
            self._compare_priors()
        if self._interface.allow:
            self._compare_allowed()
        self._compare_redraws()
        if hasattr(model, "rollout_policy"):
            expected, action = self._python_answer("rollout_policy"), self._policy_action()
            self._compare("rollout_policy", expected, action)
            if self._guided:
                return action
        return rules.any_action(state, self._choices)

    def _compare_answer(self, method: str, action: int = 0) -> None:
        """For one of the methods in `_FUNCTIONS`, if the model has it."""
        if hasattr(self._model, method):
            (function, field), interface = _FUNCTIONS[method], self._interface
            expected, interface.action = self._python_answer(method, action), action
            self._serve(method, getattr(interface, function))
            answer = interface.action if field == "action" else self._adapter.arrays[field]
            self._compare(method, np.ravel(expected), np.ravel(answer))

    def _python_answer(self, method: str, action: int = 0) -> Any:
        """Call the method in Python, and leave the interface with the same random numbers."""
        seed, actions = self._choices.integers(2**53), self._rules.actions
        self._interface.rng = Random(seed)
        answer = self._rules.call(method, self._state, action=action, rng=Random(seed))
        is_vector = not actions.count and method != "leaf_value"
        return np.where(actions.whole, np.rint(answer), answer) if is_vector else answer

    def _compare_priors(self) -> None:
        model, arrays, legal = self._model, self._adapter.arrays, self._adapter.legal()
        self._serve("prior or action_code", self._interface.find_priors)
        place = self._choices.integers(len(legal))
        if hasattr(model, "prior"):
            self._compare("prior", float(model.prior(self._state, legal[place])), arrays["scores"][place])
        if hasattr(model, "action_code"):
            self._compare("action_code", model.action_code(self._state, legal[place]), arrays["codes"][place])

    def _compare_allowed(self) -> None:
        interface, legal = self._interface, self._rules.any_action(self._state, self._choices)
        for action in [legal, *some_actions(interface.action_count, self._choices)]:
            expected, interface.action = bool(self._model.rollout_allows(self._state, action)), action
            self._serve("rollout_allows", interface.allow)
            self._compare(f"rollout_allows of {action}", expected, interface.action == action)

    def _compare_redraws(self) -> None:
        interface = self._interface
        if interface.perturb:
            interface.rng = Random(seed := self._choices.integers(2**53))
            self._compare_change("perturb", interface.perturb, Random(seed))
        if self._determinise and hasattr(self._model, "resample"):
            rng = Random(0)
            rng._state = mix(interface.future + interface.sample_number)
            self._compare_change("resample", self._determinise, rng)

    def _compare_change(self, method: str, function: int, rng: Random) -> None:
        changed, before = copy_state(self._state), self._adapter.arrays["state"].copy()
        getattr(self._model, method)(changed, rng)
        self._serve(method, function)
        for field, value in self._compiled_state().items():
            self._compare(f"state.{field} after {method}", getattr(changed, field), value)
        self._adapter.arrays["state"][:] = before

    def _compare_observations(self, adapter: HiddenCompiledAdapter, done: bool) -> None:
        model, state, interface, vectors = self._model, self._state, self._interface, adapter.observations
        for player in range(self._rules.players):
            interface.viewer, expected = player, vectors.encode(observation_of(model, state, player))
            self._serve("observe", interface.observe)
            seen = adapter.arrays["observation"]
            is_whole = np.array_equal(expected, np.rint(expected)) and np.array_equal(seen, np.rint(seen))
            self._compare("observe", expected, seen.astype(np.int64) if is_whole else seen)
        if interface.find_likelihood and not done:
            self._serve("likelihood", interface.find_likelihood)
            density = model.likelihood(state, vectors.decode(adapter.arrays["observation"]))
            self._compare("likelihood", density, interface.likelihood)

    def _compiled_state(self) -> dict[str, Any]:
        return vars(self._adapter.unpack(self._adapter.arrays["state"]))

    def _compare_owners(self) -> None:
        self._serve("owner", self._interface.find_owners)
        expected = [self._model.owner(self._state, action) for action in range(self._interface.action_count)]
        self._compare("owner", expected, self._adapter.arrays["codes"])

    def _try_improve(self) -> None:
        """Run it only to check its indices. Rounding may harmlessly lead it elsewhere than in Python."""
        interface, actions = self._interface, self.trail.actions
        self._adapter.arrays["improved"][: len(actions)], interface.improved_length = actions, len(actions)
        interface.effort = Effort(IMPROVING_STEPS * len(actions))
        self._adapter.rewind()
        self._adapter.load_improve()
        self._serve("improve", interface.improve)

    def _policy_action(self) -> Any:
        interface, arrays = self._interface, self._adapter.arrays
        before = arrays["state"].copy()
        arrays["script"][0], interface.start, interface.stop = ASK, 0, 1
        self._serve("rollout_policy, or the step after it,", interface.roll_out)
        arrays["state"][:] = before
        return arrays["script_vectors"][0].copy() if interface.dimensions else int(arrays["script"][0])

    def step(self, action: Any) -> tuple[Any, bool]:
        rules, state, interface, adapter = self._rules, self._state, self._interface, self._adapter
        interface.env_rng = self._rng
        reward, done = rules.step(state, action, self._rng)
        with self._compiled("step"):
            rewards = adapter.step(action)
        for field, value in self._compiled_state().items():
            self._compare(f"state.{field}", getattr(state, field), value)
            if np.asarray(value).dtype.kind == "f":
                setattr(state, field, value)  # so that rounding errors cannot grow in a chaotic system
        self._compare("the reward", np.atleast_1d(reward), rewards)
        self._compare("done", done, interface.status != GOING)
        if not done:
            self._compare("the player", rules.player(state), interface.player)
            if interface.continue_macro:
                self._compare_answer("continuation", action)
        if isinstance(adapter, HiddenCompiledAdapter):
            self._compare_observations(adapter, done)
        if done and interface.find_owners:
            self._compare_owners()
        if done and self._improvements_left:
            self._improvements_left -= 1
            self._try_improve()
        return reward, done

    def _serve(self, method: str, function: int) -> None:
        self._interface.requested = function
        with self._compiled(method):
            serve.call(self._interface.address)

    @contextmanager
    def _compiled(self, method: str) -> Iterator[None]:
        try:
            yield
        except (IndexError, ZeroDivisionError) as error:
            raise ProblemError(
                f"{self._rules.name}.{method} fails once it is compiled ({error}), but not as Python. "
                f"{_CAUSES}"
            ) from None

    def _compare(self, what: str, in_python: Any, compiled: Any) -> None:
        if not _agree(np.asarray(in_python), np.asarray(compiled)):
            raise ProblemError(
                f"{self._rules.name} has {in_python} for {what} as Python, but {compiled} once it is "
                f"compiled. {_CAUSES}"
            )


def _agree(in_python: Any, compiled: Any) -> bool:
    if in_python.shape != compiled.shape:
        return False
    if compiled.dtype.kind != "f":
        return bool(in_python.tolist() == compiled.tolist())
    # NumPy keeps float32 where numba widens it, and their libraries round differently.
    return np.allclose(in_python.astype(np.float64), compiled, rtol=1e-5, atol=1e-6, equal_nan=True)
