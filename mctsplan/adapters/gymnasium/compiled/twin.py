"""Keeping a twin in step with its environment, and checking that the two agree."""

import copy
import inspect
import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from mctsplan.adapters.code_analysis.reach import MASK_NAMES
from mctsplan.adapters.gymnasium.inspection import bare_env, env_name, steps_left
from mctsplan.model.adapter import RestartSearch
from mctsplan.model.definition import State, compiled
from mctsplan.model.rules import Rules
from mctsplan.model.simulator import Source
from mctsplan.native.random import Random
from mctsplan.threads import ignoring_warnings

_CHECKED_STEPS = 120


@compiled
class Twin(ABC):
    """A compiled model that takes its parameters and its state from a live environment.

    Each attribute that a subclass annotates as `float` is copied from the environment's of that name.
    """

    deterministic = True
    repeats = False
    action_space: Any

    def __init__(self) -> None:
        annotations = (item for cls in type(self).__mro__ for item in inspect.get_annotations(cls).items())
        self._copied = [name for name, kind in annotations if kind is float]

    def copy_parameters(self, env: Any) -> Any:
        """Take over the environment's parameters; return something that differs whenever they do."""
        values = [float(getattr(env, name)) for name in self._copied]
        vars(self).update(zip(self._copied, values, strict=True))
        return values

    @abstractmethod
    def state_of(self, env: Any) -> State: ...

    @abstractmethod
    def observe(self, state: State) -> Any: ...

    @abstractmethod
    def randomise(self, env: Any, rng: Random) -> None:
        """Put a copy of the environment into a random state, which may be one that play never reaches."""

    def share_chance(self, env: Any, state: State, action: Any, rng: Random) -> None:
        """Make a copy of the environment draw from `rng` as the twin's next step would."""
        env._np_random = rng


class TwinSource(Source):
    """Gives a twin the environment's state. It raises `RestartSearch` once the two may disagree."""

    method = "compiled twin"

    def __init__(self, env: Any, core: Any, twin: Twin) -> None:
        self._env, self._core, self.model, self.name = env, core, twin, env_name(env)
        twin.action_space = copy.copy(core.action_space)
        self._space = core.action_space
        self._agreed: Any = None

    def read(self) -> State:
        core, twin = self._core, self.model
        if bare_env(self._env) is not core or core.action_space is not self._space or _has_patch(core):
            raise RestartSearch
        try:
            parameters = twin.copy_parameters(core), list(vars(type(core)).values())
            if parameters != self._agreed:
                self._check()
                self._agreed = parameters
            state = twin.state_of(core)
        except (AttributeError, LookupError, TypeError, ValueError, ArithmeticError) as error:
            raise RestartSearch from error  # the environment itself will raise it, if it is a mistake
        self.deterministic, self.repeats = twin.deterministic, twin.repeats
        self.steps_left = steps_left(self._env)
        return state

    def _check(self) -> None:
        """Step the twin beside a copy of the environment, from random states and with the same draws."""
        twin, rules, rng = self.model, Rules(self.model), Random(0)
        home = inspect.getfile(type(self._core))
        methods = (
            getattr(item, "__func__", item) for item in vars(type(self._core)).values() if callable(item)
        )
        if any(getattr(getattr(method, "__code__", None), "co_filename", None) != home for method in methods):
            raise RestartSearch
        with ignoring_warnings():
            for _ in range(_CHECKED_STEPS):
                env = copy.copy(self._core)
                env.render_mode = None
                twin.randomise(env, rng)
                state, seed = twin.state_of(env), rng.integers(2**53)
                action = rules.any_action(state, rng)
                twin.share_chance(env, state, action, Random(seed))
                seen, reward, terminated, truncated, _ = env.step(action)
                expected, done = rules.step(state, action, Random(seed))
                same = math.isclose(reward, expected, rel_tol=1e-5, abs_tol=1e-6) and bool(terminated) == done
                if truncated or not same or not (done or _is_in_step(twin, state, env, seen)):
                    raise RestartSearch


def _has_patch(core: Any) -> bool:
    return any(map(callable, vars(core).values())) or not vars(core).keys().isdisjoint(MASK_NAMES)


def _is_in_step(twin: Twin, state: State, env: Any, seen: Any) -> bool:
    """Compared with a tolerance, since some environments compute in single precision."""
    ours = [*vars(state).values(), *np.ravel(twin.observe(state))]
    theirs = [*vars(twin.state_of(env)).values(), *np.ravel(seen)]
    return len(ours) == len(theirs) and bool(np.allclose(ours, theirs, rtol=1e-5, atol=1e-5))
