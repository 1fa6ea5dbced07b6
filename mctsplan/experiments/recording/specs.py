"""Checking that an environment's spec would rebuild the same environment, before a dataset stores it.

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
from mctsplan.experiments.episodes import as_float, preserving_generators
from mctsplan.experiments.fingerprints.fingerprint import Fingerprint
from mctsplan.experiments.recording.dataset import Trajectory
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
"""The inner environment, the records of a constructor's arguments, and what affects only rendering."""


class SpecCheck:
    """Builds two environments from the stored form of a spec, and compares them with the original.

    Attributes that differ between those two, such as clocks, are left out of the comparison.
    """

    def __init__(self, env: Any, seed: int) -> None:
        """`env` has just been reset with `seed`."""
        self._name, self._has_spec, self._stack = env_name(env), env.spec is not None, ExitStack()
        self._spec: EnvSpec | None = None
        if not self._has_spec:
            return
        try:
            with preserving_generators(), warnings.catch_warnings(action="ignore"):
                spec = _without_passive_wrappers(env)
                self._copies = [self._stack.enter_context(closing(_make(spec))) for _ in range(2)]
                self._starts = [copy.deepcopy(one.reset(seed=seed)[0]) for one in self._copies]
        except Exception:  # then `recover_environment` would fail too
            return
        own, first, second = map(_attributes, (env, *self._copies))
        stable = {name for name in own | first if first.get(name) == second.get(name)}
        entry_points = [spec.entry_point, *(wrapper.entry_point for wrapper in spec.additional_wrappers)]
        # Another script would have other classes.
        is_in_script = any(str(home).startswith("__main__:") for home in entry_points)
        if not is_in_script and all(own.get(name) == first.get(name) for name in stable):
            self._spec = spec

    def spec_after(self, episode: Trajectory) -> EnvSpec | None:
        """Return the spec if the copies also reproduce this episode, which tests the state of native code."""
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
        with preserving_generators():
            for at, real in enumerate(played):
                if at:
                    steps = [one.step(copy.deepcopy(episode.actions[at - 1])) for one in self._copies]
                    first, second = ((step[0], as_float(step[1])) for step in steps)
                else:
                    first, second = ((start, 0.0) for start in self._starts)
                if not data_equivalence(first, second, exact=True):
                    return True  # the seed does not determine the episode, so nothing can be compared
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
    """Digest the class and the attributes of each layer that is not passive, from the inside out."""
    found: dict[tuple[int, str], Any] = {}
    place = altering = 0
    for layer in reversed([layer for layer in layers_of(env) if not is_passive(layer)]):
        if type(layer) is wrappers.TimeLimit:  # of several that count the same steps, the shortest decides
            limit = altering, "its time limit"
            found[limit] = min(layer._max_episode_steps, found.get(limit, math.inf))
        elif type(layer) is not wrappers.RecordEpisodeStatistics:
            place, altering = place + 1, altering + (not is_transparent(layer))
            found[place, "its class"] = type(layer)
            for name in vars(layer).keys() - _UNCOMPARED:
                found[place, name] = Fingerprint({"": vars(layer)[name]}, imports=False).digest()
    return found
