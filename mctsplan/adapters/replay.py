"""The record of an episode, for environments whose state can be neither copied nor saved."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium
from gymnasium.utils import RecordConstructorArgs

from mctsplan.adapters.code_analysis.reach import Reach
from mctsplan.adapters.gymnasium.known_envs import profile_of
from mctsplan.adapters.gymnasium.known_envs.box2d import Box2D, renew_world
from mctsplan.adapters.gymnasium.replay_edits import Change, EditWatcher
from mctsplan.adapters.python_state.digests import digest
from mctsplan.adapters.python_state.generator_paths import Path, follow_path, generator_paths, generators_at
from mctsplan.adapters.python_state.introspection import SCALARS
from mctsplan.errors import SettingError
from mctsplan.model.generators import has_moved, state_of


class Replayable(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Records each episode, so that a planner can reach its present state in a second environment.

    Wrap the environment before `reset()`. `make` builds that second, unwrapped environment; by default
    it is built from the arguments of the first. Each simulation replays the episode so far, so
    decisions take longer as it goes on.
    """

    def __init__(self, env: gymnasium.Env[Any, Any], make: Callable[[], Any] | None = None) -> None:
        if make is not None and not callable(make):
            raise SettingError(
                f"make must be a function that builds an environment, not a {type(make).__name__}. "
                "Pass make=lambda: MyEnv(...)."
            )
        RecordConstructorArgs.__init__(self, make=make, _disable_deepcopy=True)
        super().__init__(env)
        # Recording beneath the other wrappers leaves those to be copied like any others.
        inner: Any = self
        while isinstance(inner.env, gymnasium.Wrapper):
            inner = inner.env
        if not isinstance(inner, Recorder):
            inner.env = Recorder(inner.env, make)
        elif make is not None:
            inner.make = make


class Event(NamedTuple):
    """A reset or a step, with all that it takes to repeat it."""

    previous: "Event | None"
    argument: Any
    edits: dict[str, Any]
    """The scalar attributes that were changed from outside since the previous event."""
    changes: list[Change]
    """Outside changes to arrays and containers. For a reset, the contents of those that it did not set."""
    generators: dict[Any, Any]
    """The states, beforehand, of the generators that it drew from."""
    outcome: int
    """A digest of the episode up to here."""
    ended: bool


class Recorder(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Sits directly on an environment and keeps the events of its episode."""

    def __init__(self, env: Any, make: Callable[[], Any] | None) -> None:
        super().__init__(env)
        self.make = make
        self.last: Event | None = None
        self.observation: Any = None
        self.box2d = isinstance(profile_of(env), Box2D)
        self.outside_rngs: list[Any] = []
        """The generators outside the environment that it may draw from."""
        self._paths: list[Path] = []
        self._scalars: dict[str, Any] = {}
        self.watch: EditWatcher | None = EditWatcher(env, self.box2d)

    def __getattr__(self, name: str) -> Any:
        """Pass attributes through, since the wrapper outside this one expects the environment itself."""
        if name == "env" or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.env, name)

    def __getstate__(self) -> dict[str, Any]:
        """A chain of events is too deep to pickle."""
        return {**vars(self), "last": None, "outside_rngs": [], "watch": EditWatcher(self.env, self.box2d)}

    @property
    def spec(self) -> Any:  # type: ignore[override]
        return self.env.spec

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self.last, self._scalars = None, {}
        self.env.np_random  # noqa: B018 - Gymnasium makes it on first use, too late to be recorded
        self.outside_rngs = [] if self.box2d else self.reach().generators()
        self.look_for_generators()
        result = self._record({"seed": seed, "options": options})
        self.look_for_generators()
        return result

    def step(self, action: Any) -> Any:
        return self.env.step(action) if self.last is None else self._record(action)

    def render(self) -> Any:
        """Rendering may change attributes that do not affect steps, so its changes are not recorded."""
        if self.watch is None or self.last is None:
            return self.env.render()
        self.watch.compare()
        frame = self.env.render()
        self.watch.take_baseline()
        return frame

    def _record(self, argument: Any) -> Any:
        edits, kept = self.edits(), copy.deepcopy(argument)
        changes = self.watch.take() if self.watch else []
        generators = self.generators()
        before = {name: state_of(source) for name, source in generators.items()}
        result = self.play(argument, resetting=self.last is None)
        drawn = {name: state for name, state in before.items() if has_moved(generators[name], state)}
        ended = len(result) == 5 and bool(result[2] or result[3])
        if self.watch:
            changes = changes if self.last else self.watch.begin()
            self.watch.take_baseline()
        self.last = Event(self.last, kept, edits, changes, drawn, outcome_of(self.last, kept, result), ended)
        self.note_result(result[0])
        return result

    def play(self, argument: Any, *, resetting: bool) -> Any:
        if not resetting:
            return self.env.step(argument)
        if self.box2d:
            renew_world(self.env)
        return self.env.reset(**argument)

    def note_result(self, observation: Any) -> None:
        self.observation = observation
        self._scalars = {name: value for name, value in vars(self.env).items() if type(value) in SCALARS}

    def edits(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self.env).items()
            if type(value) in SCALARS and value is not None and name != "render_mode"
            if self._scalars.get(name) is not value
        }

    def reach(self) -> Reach:
        """The user's code that a replay runs."""
        return Reach([] if self.box2d else [self.env], start=("reset", "step"))

    def look_for_generators(self) -> None:
        self._paths = generator_paths([self.env], spaces=True)

    def own_generators(self) -> dict[Any, Any]:
        return generators_at([self.env], self._paths)

    def generators(self) -> dict[Any, Any]:
        return self.own_generators() | dict(enumerate(self.outside_rngs))

    def generator(self, name: Any) -> Any:
        """The generator with this key in `generators()`, or None if it does not exist yet."""
        return self.outside_rngs[name] if isinstance(name, int) else follow_path([self.env], name)


def outcome_of(previous: Event | None, argument: Any, result: Any) -> int:
    return digest([previous.outcome, argument, result[:-1]] if previous else result[0])
