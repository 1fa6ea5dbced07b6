"""An environment's spec, where rebuilding it shows that it gives the same environment.

A spec knows only what `gymnasium.make` and some wrappers were told. It misses an attribute that was set
afterwards and the arguments of other wrappers, and JSON turns its tuples into lists.
"""

import copy
import math
import warnings
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import Any

import gymnasium
from gymnasium import wrappers
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import data_equivalence

from mctsplan.adapters.gymnasium.inspection import env_name
from mctsplan.adapters.gymnasium.wrappers import is_passive, is_transparent, layers_of
from mctsplan.experiments.episodes import as_float, generators_kept
from mctsplan.experiments.fingerprints.walk import Fingerprint
from mctsplan.experiments.recording.store import Trajectory
from mctsplan.notices import notify

_UNCOMPARED = {
    "env",
    "spec",
    "_cached_spec",
    "_saved_kwargs",
    "_ezpickle_args",
    "_ezpickle_kwargs",
    "render_mode",
}
"""The next layer, the records of a constructor's arguments, and what only shows."""


class Rebuilt:
    """Two environments from the spec as it is stored. What differs between them, as clocks do, is no sign."""

    def __init__(self, env: Any, seed: int) -> None:
        """`env` has just been reset with `seed`."""
        self._name, self._has_spec, self._stack = env_name(env), env.spec is not None, ExitStack()
        self._spec: EnvSpec | None = None
        if not self._has_spec:
            return
        try:
            with generators_kept(), warnings.catch_warnings(action="ignore"):
                spec = _without_passive_wrappers(env)
                self._copies = [self._stack.enter_context(closing(_make(spec))) for _ in range(2)]
                self._starts = [copy.deepcopy(one.reset(seed=seed)[0]) for one in self._copies]
        except Exception:  # then `recover_environment` would fail too
            return
        own, first, second = map(_attributes, (env, *self._copies))
        steady = {name for name in own | first if first.get(name) == second.get(name)}
        homes = [spec.entry_point, *(wrapper.entry_point for wrapper in spec.additional_wrappers)]
        is_in_script = any(str(home).startswith("__main__:") for home in homes)  # another has other classes
        if not is_in_script and all(own.get(name) == first.get(name) for name in steady):
            self._spec = spec

    def spec_after(self, episode: Trajectory) -> EnvSpec | None:
        """The spec, if its environment also repeats that episode, which shows what native code holds."""
        with suppress(Exception):  # an environment that differs may refuse an action
            if self._spec and self._repeats(episode):
                return self._spec
        if self._has_spec:
            notify(
                f"The spec of {self._name} would not rebuild the environment as it is, so the dataset has "
                "none. For recover_environment(), register a class of a module that takes every setting."
            )
        return None

    def close(self) -> None:
        self._stack.close()

    def _repeats(self, episode: Trajectory) -> bool:
        played = zip(episode.observations, [0.0, *episode.rewards], strict=True)
        with generators_kept():
            for at, real in enumerate(played):
                if at:
                    steps = [one.step(copy.deepcopy(episode.actions[at - 1])) for one in self._copies]
                    first, second = ((step[0], as_float(step[1])) for step in steps)
                else:
                    first, second = ((start, 0.0) for start in self._starts)
                if not data_equivalence(first, second, exact=True):
                    return True  # a seed does not decide its episodes
                if not data_equivalence(first, real, exact=True):
                    return False
        return True


def _without_passive_wrappers(env: Any) -> EnvSpec:
    passive = {type(layer).__name__ for layer in layers_of(env) if is_passive(layer)}
    acting = tuple(wrapper for wrapper in env.spec.additional_wrappers if wrapper.name not in passive)
    return replace(env.spec, additional_wrappers=acting)


def _make(spec: EnvSpec) -> Any:
    stored = EnvSpec.from_json(spec.to_json())
    if stored.kwargs.get("render_mode") == "human":
        del stored.kwargs["render_mode"]
    return gymnasium.make(stored)


def _attributes(env: Any) -> dict[tuple[int, str], Any]:
    """A digest of the class and of each attribute, for the layers that act, from the inside out."""
    found: dict[tuple[int, str], Any] = {}
    place = changers = 0
    for layer in reversed([layer for layer in layers_of(env) if not is_passive(layer)]):
        if type(layer) is wrappers.TimeLimit:  # of several that count the same steps, the shortest decides
            limit = changers, "its time limit"
            found[limit] = min(layer._max_episode_steps, found.get(limit, math.inf))
        elif type(layer) is not wrappers.RecordEpisodeStatistics:
            place, changers = place + 1, changers + (not is_transparent(layer))
            found[place, "its class"] = type(layer)
            for name in vars(layer).keys() - _UNCOMPARED:
                found[place, name] = Fingerprint({"": vars(layer)[name]}, imports=False).digest()
    return found
