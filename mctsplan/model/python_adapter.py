"""The adapter for a simulator that runs in Python. The interface's functions are callbacks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from mctsplan.errors import ProblemError
from mctsplan.model import answers
from mctsplan.model.adapter import Adapter, RestartSearch, Traits, offered
from mctsplan.model.compiler.parts import BAD_PRIOR, TOO_LONG
from mctsplan.model.compiler.result_checks import ILLEGAL, NO_WIN
from mctsplan.model.definition import declared
from mctsplan.model.features import MOST_FEATURES, numbers_in, write_features
from mctsplan.model.interface import ASK, GIVEN, HALTED, TERMINATED, TRUNCATED, ModelInterface
from mctsplan.model.omitted import Omitted, find_omitted
from mctsplan.model.simulator import UNKNOWN, Simulator


@dataclass(frozen=True)
class Hooks:
    """The user's knowledge, as functions of the simulator's present state."""

    rollout_policy: Callable[[], Any] | None = None
    leaf_value: Callable[[], Any] | None = None
    propose_action: Callable[[], Any] | None = None
    prior: Callable[[int], Any] | None = None
    action_code: Callable[[int], Any] | None = None
    bound: Callable[[], Any] | None = None
    improve: Callable[..., Any] | None = None
    winning_action: Callable[[], Any] | None = None
    heuristic_action: Callable[[], Any] | None = None
    rollout_allows: Callable[[int], Any] | None = None
    owner: Callable[[int], Any] | None = None
    continuation: Callable[[int], Any] | None = None
    likelihood: Callable[[Any], Any] | None = None
    perturb: Callable[[], Any] | None = None
    resample: Callable[[Any], Any] | None = None
    """Takes the generator that it must draw from."""
    generator: np.random.Generator | None = None
    """The generator that the other hooks draw from, if it is not the interface's."""


class PythonAdapter(Adapter):
    """Serves the interface's functions from a `Simulator` and the user's `Hooks`."""

    is_watched = False
    """Whether an evaluator sees its observations."""

    def __init__(
        self, interface: ModelInterface, simulator: Simulator, hooks: Hooks, discount: float | None
    ) -> None:
        self.simulator, self._hooks = simulator, hooks
        actions = simulator.actions
        traits = Traits(
            simulator.name,
            actions,
            simulator.players,
            discount or simulator.discount,
            simulator.deterministic,
            simulator.masked,
            compiled=False,
            replays=simulator.replays,
            hidden=simulator.hidden,
            **declared(simulator),
            **offered(lambda name: getattr(hooks, name) is not None),
        )
        super().__init__(interface, traits)
        self.method, self.repeats = simulator.method, simulator.repeats
        self.probe_steps, self.snapshot_bytes = simulator.probe_steps, simulator.snapshot_bytes
        self._decode, self._play, self._takes_turns = actions.decode, simulator.step, simulator.players > 1
        self._plain = isinstance(actions.space, Discrete) and bool(actions.space.start == 0)
        self._rewards: Any = self.arrays["rewards"].data
        self._returns: Any = self.arrays["returns"].data
        self._deadline: float | None = None
        self._future: Any = None
        self._future_number = 0
        self._saved: dict[int, Any] = {}
        self._observed_count: int | None = None
        self._all_omitted: list[Omitted] | None = None
        self._callbacks = self._functions()
        for field, callback in self._callbacks.items():
            setattr(interface, field, id(callback) if callback else 0)
        interface.in_python, interface.state_words = True, 1

    def _functions(self) -> dict[str, Any]:
        """The callbacks by the interface's field; None where the problem lacks the method."""
        hooks = self._hooks
        return {
            "rewind": self._rewind,
            "step": self._step,
            "list_legal": self._list_legal,
            "propose": self._propose,
            "roll_out": self._roll_out,
            "value_leaf": self._value_leaf,
            "find_key": self._find_key,
            "find_position": self._find_position,
            "describe": self._describe,
            "reseed": self._reseed,
            "save": self._save,
            "load": self._load,
            "find_priors": (hooks.prior or hooks.action_code) and self._find_priors,
            "find_bound": hooks.bound and self._find_bound,
            "improve": hooks.improve and self._improve,
            "draw": self._draw,
            "find_win": hooks.winning_action and self._find_win,
            "suggest": hooks.heuristic_action and partial(self._ask, "heuristic_action"),
            "allow": hooks.rollout_allows and partial(self._allow, hooks.rollout_allows),
            "find_owners": hooks.owner and partial(self._find_owners, hooks.owner),
            "continue_macro": hooks.continuation and self._continue_macro,
        }

    def sync(self, observation: Any = UNKNOWN, info: dict[str, Any] | None = None) -> None:
        simulator = self.simulator
        simulator.sync(observation, info)
        if simulator.actions is not self.traits.actions or simulator.masked != self.traits.masked:
            raise RestartSearch
        self.steps_left, self.rules = simulator.steps_left, simulator.rules
        if simulator.deterministic != self.traits.deterministic:
            self.traits = replace(self.traits, deterministic=simulator.deterministic)
        self.interface.root_player = simulator.player()
        if not self.traits.hidden:
            self.interface.root_key = simulator.key()

    @property
    def sees_hidden_state(self) -> bool:
        return self.simulator.sees_hidden_state or super().sees_hidden_state

    def live_digest(self) -> int | None:
        looks = self.traits.masked or self.is_watched or self._hooks != Hooks()
        return self.simulator.live_key() if looks else None

    @contextmanager
    def isolated(self, deadline: float | None = None) -> Iterator[None]:
        with self.simulator.isolated():
            self._deadline, self._future = deadline, self._stream_position()
            yield

    def reseed(self, seed: int) -> None:
        super().reseed(seed)
        self.simulator.reseed(self.interface.rng.integers(2**53))
        if generator := self._hooks.generator:
            generator.bit_generator.state = np.random.PCG64(self.interface.rng.integers(2**53)).state

    def halt_at(self, deadline: float) -> None:
        self._deadline = deadline

    def load_features(self, *, with_omitted: bool = False) -> None:
        if self._observed_count is None:
            with self.isolated():
                self.rewind()
                if self.simulator.observation is UNKNOWN:  # every step gives one
                    self.step(self.any_action())
                self._observed_count = len(numbers_in(self.simulator.observation))
        if with_omitted and self._all_omitted is None:
            self._all_omitted = find_omitted(self, self.simulator)
        # A field may since have turned out to be drawn in advance.
        allowed = self.simulator.fields() if with_omitted and self._all_omitted else []
        self._omitted = [part for part in self._all_omitted or () if part.field in allowed]
        observed = self._observed_count if self._observed_count <= MOST_FEATURES else 0
        self.provide_features(observed + sum(len(part.places) for part in self._omitted))
        self._observed, self._unobserved = np.split(self.arrays["features"], [observed])

    def outline(self) -> Any:
        return self.simulator.outline()

    def keep_states(self, handles: NDArray[np.int64]) -> None:
        self._saved = {handle: self._saved[handle] for handle in handles.tolist()}

    # The next two run at every step of a search, so they avoid calls and lookups. For a float, `x - x` is 0
    # unless it is NaN or infinite.

    def _step(self) -> None:
        interface = self.interface
        reward, terminated, truncated = self._play(
            interface.action if self._plain else self._present_action()
        )
        if type(reward) is float and not reward - reward:
            self._rewards[0] = reward
        else:
            self.arrays["rewards"][:] = self._numbers(reward)
        if terminated or truncated:
            interface.status = TERMINATED if terminated else TRUNCATED
        elif self._deadline and perf_counter() > self._deadline:
            interface.status = HALTED
        if self._takes_turns and not terminated:
            interface.player = self.simulator.player()

    def _roll_out(self) -> None:
        interface, play, deadline = self.interface, self._play, self._deadline
        depth, weight, discount, total = interface.start, interface.weight, interface.discount, 0.0
        if self._plain and interface.blind:
            actions: Any = self.arrays["script"].data[depth : interface.stop]
        else:
            actions = self._blind_actions() if interface.blind else self._chosen_actions()
        for action in actions:
            reward, terminated, truncated = play(action)
            if type(reward) is not float or reward - reward:
                reward = self._numbers(reward)
            total += weight * reward
            weight *= discount
            depth += 1
            if terminated or truncated:
                interface.status = TERMINATED if terminated else TRUNCATED
                break
            if deadline and perf_counter() > deadline:
                interface.status = HALTED
                break
        if self._takes_turns:
            self.arrays["returns"] += total
        else:
            self._returns[0] += total
        interface.stop, interface.weight = depth, weight

    def _present_action(self) -> Any:
        if not self.interface.dimensions:
            return self._decode(self.interface.action)
        action = self._decode(self.arrays["vector"])
        return self.simulator.nearest_legal(action) if self.traits.masked else action

    def _blind_actions(self) -> Iterator[Any]:
        steps = slice(self.interface.start, self.interface.stop)
        codes = self.arrays["script_vectors"] if self.interface.dimensions else self.arrays["script"].data
        return self.traits.actions.decode_each(codes[steps])

    def _chosen_actions(self) -> Iterator[Any]:
        """Follow the script where it gives a legal action, ask elsewhere, and write down what was played."""
        interface, script, vectors = self.interface, self.arrays["script"].data, self.arrays["script_vectors"]
        for depth in range(interface.start, interface.stop):
            code = script[depth]
            earlier = depth + code - ASK
            if interface.dimensions:
                if code != GIVEN:
                    vectors[depth] = self._ask_vector() if code == ASK else vectors[earlier]
                script[depth] = GIVEN
                action = self._decode(vectors[depth])
                yield self.simulator.nearest_legal(action) if self.traits.masked else action
            else:
                script[depth] = code = self._choose_code(script[earlier] if code < ASK else code)
                yield self._decode(code)

    def _legal(self) -> Any:
        return self.simulator.legal().tolist() if self.traits.masked else range(self.interface.action_count)

    def _choose_code(self, scripted: int) -> int:
        legal = self._legal()
        if scripted in legal:
            return scripted
        if self._hooks.prior and not self._hooks.rollout_policy:
            scores = self._priors(legal)
            odds = np.cumsum(np.exp(scores - scores.max()))
            return int(legal[np.searchsorted(odds, self.interface.rng.random() * odds[-1], "right")])
        if not self._hooks.rollout_policy:
            return int(legal[self.interface.rng.integers(len(legal))])
        action = self._hooks.rollout_policy()
        code = self._encode(action, "rollout_policy")
        if code not in legal:
            raise ProblemError(
                f"rollout_policy chose {action!r}, which is masked. It must choose a legal action."
            )
        return int(code)

    def _encode(self, action: Any, method: str) -> Any:
        try:
            return self.traits.actions.encode(action)
        except ProblemError as error:
            raise ProblemError(f"{method} chose an action that does not exist. {error}") from None

    def _vector_from(self, method: str) -> Any:
        actions = self.traits.actions
        return np.clip(self._encode(getattr(self._hooks, method)(), method), actions.low, actions.high)

    def _ask_vector(self) -> Any:
        actions, hooks = self.traits.actions, self._hooks
        if hooks.rollout_policy or hooks.propose_action:
            return self._vector_from("rollout_policy" if hooks.rollout_policy else "propose_action")
        return actions.spread([self.interface.rng.random() for _ in actions.low])

    def _list_legal(self) -> None:
        count = self.interface.action_count
        if self.traits.masked:
            legal = self.simulator.legal()
            count = len(legal)
            self.arrays["legal"][:count] = legal
        self.interface.legal_count = count

    def _propose(self) -> None:
        self.arrays["vector"][:] = self._vector_from("propose_action")

    def _value_leaf(self) -> None:
        assert self._hooks.leaf_value
        self.arrays["rewards"][:] = self._numbers(self._hooks.leaf_value(), "leaf value")

    def _priors(self, legal: Any) -> NDArray[np.float64]:
        prior = self._hooks.prior
        scores = np.array([prior(action) if prior else 0.0 for action in legal], np.float64)
        if scores.ndim != 1 or not np.isfinite(scores).all():
            raise ProblemError(BAD_PRIOR)
        return scores

    def _find_priors(self) -> None:
        legal, code = self.arrays["legal"][: self.interface.legal_count].tolist(), self._hooks.action_code
        self.arrays["scores"][: len(legal)] = self._priors(legal)
        if code:
            codes = [answers.action_code(self.traits.name, code(action)) for action in legal]
            self.arrays["codes"][: len(legal)] = [whole % 2**64 - 2**63 for whole in codes]

    def _find_bound(self) -> None:
        assert self._hooks.bound
        self._rewards[0] = answers.bound(self.traits.name, self._hooks.bound())

    def _improve(self) -> None:
        interface, improved = self.interface, self.arrays["improved"]
        assert self._hooks.improve
        given = improved[: interface.improved_length].astype(np.int64)
        better = answers.improve(
            self.traits.name, self._hooks.improve(given, interface.rng, interface.effort)
        )
        if len(better) > len(improved):
            raise ProblemError(TOO_LONG)
        improved[: len(better)], interface.improved_length = better, len(better)

    def _draw(self) -> None:
        self.interface.action = self._choose_code(ASK)

    def _ask(self, method: str, *given: int) -> None:
        action = getattr(self._hooks, method)(*given)
        legal = () if type(action) is int and action == -1 else self._legal()  # listing them is slow
        self.interface.action = answers.action_or_none(self.traits.name, method, action, legal)

    def _find_win(self) -> None:
        """Play the action in a copy to see that it wins, since the solver will rely on it."""
        self._ask("winning_action")
        if self.interface.action != -1:
            simulator = self.simulator
            before, player = simulator.save(), simulator.player()
            reward, ended, _ = simulator.step(self.interface.action)
            simulator.load(before)
            earned = np.ravel(reward)[player]
            if not ended or earned <= 0 or earned < (self.traits.stake or 0):
                raise ProblemError(NO_WIN.format(self.traits.name))

    def _continue_macro(self) -> None:
        self._ask("continuation", self.interface.action)

    def _allow(self, allows: Callable[[int], Any]) -> None:
        if not allows(self.interface.action):
            self.interface.action = -1
        elif self.interface.action not in self._legal():
            raise ProblemError(ILLEGAL.format(self.traits.name, "rollout_allows"))

    def _find_owners(self, owner: Callable[[int], Any]) -> None:
        self.arrays["codes"][:] = [owner(action) for action in range(self.interface.action_count)]

    def _find_key(self) -> None:
        self.interface.key = self.simulator.key()

    def _find_position(self) -> None:
        self.interface.key = self.counters.position(self.simulator.outline())

    def _describe(self) -> None:
        if self._observed.size:
            write_features(self._observed, self.simulator.observation)
        if self._unobserved.size:
            self._unobserved[:] = [number for part in self._omitted for number in part.read(self.simulator)]

    def _reseed(self) -> None:
        self.simulator.seed_steps(self.interface.env_rng._state)

    def _stream_position(self) -> Any:
        return self.simulator.random_state() if self.interface.one_future else None

    def _rewind(self) -> None:
        if self._future_number != self.interface.future:  # a new future begins where the streams now stand
            self._future_number, self._future = self.interface.future, self._stream_position()
        elif self._future is not None:
            self.simulator.set_random_state(self._future)
        self.simulator.rewind()

    def _save(self) -> None:
        self._saved[self.interface.key] = self.simulator.save(), self._stream_position()

    def _load(self) -> None:
        snapshot, position = self._saved[self.interface.key]
        if position is not None:
            self.simulator.set_random_state(position)
        self.simulator.load(snapshot)

    def _numbers(self, value: Any, what: str = "reward") -> Any:
        """A finite float or, with several players, an array of them."""
        try:
            if not self._takes_turns:
                number = float(value.item() if isinstance(value, np.ndarray) else value)
                if not number - number:
                    return number
            elif np.shape(value) == (self.traits.players,) and np.isfinite(value).all():
                return np.asarray(value, np.float64)
        except (TypeError, ValueError):
            pass
        rule = "a finite number for each player" if self._takes_turns else "one finite number"
        raise ProblemError(
            f"{self.traits.name} gave the {what} {value!r} in a simulation. "
            f"It must be {rule}, never NaN: correct {'step' if what == 'reward' else 'leaf_value'}."
        )
