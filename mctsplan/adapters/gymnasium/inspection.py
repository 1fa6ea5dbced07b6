"""What can be told about a live environment from the outside, without touching it."""

import math
from collections.abc import Iterable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers

from mctsplan.adapters.code_analysis.reach import functions_of, is_users, mentions
from mctsplan.adapters.code_analysis.syntax import always_filled, may_empty
from mctsplan.adapters.gymnasium.known_envs import profile_of
from mctsplan.adapters.gymnasium.wrappers import (
    adds_mask,
    is_patched,
    is_transparent,
    known_dependence,
    layers_of,
    passes_ends_on,
)
from mctsplan.adapters.python_state.introspection import attributes
from mctsplan.adapters.replay import Recorder
from mctsplan.errors import ProblemError
from mctsplan.model.environment import ModelEnv

_END_NAMES = ("terminated", "truncated", "done", "game_over", "is_done", "episode_over", "finished")
_END_FLAGS = (*_END_NAMES, *(f"_{name}" for name in _END_NAMES))


def refuse_unsupported(problem: Any) -> None:
    """Raise unless `problem` is a single environment with Gymnasium's interface."""
    if isinstance(problem, str):
        raise ProblemError(f"{problem!r} is a name, not an environment. Pass gymnasium.make({problem!r}).")
    if isinstance(problem, type):
        raise ProblemError(f"{problem.__name__} is a class, not an environment. Pass {problem.__name__}().")
    name = type(problem).__name__
    bases = {(cls.__module__.partition(".")[0], cls.__name__) for cls in type(problem).__mro__}
    if ("stable_baselines3", "VecEnv") in bases:
        raise ProblemError(
            f"{name} is a vector environment, and a planner follows one episode. Pass a single environment: "
            "that of a DummyVecEnv of one is vec_env.envs[0], and evaluate_policy still takes vec_env."
        )
    if isinstance(problem, gymnasium.vector.VectorEnv):
        raise ProblemError(
            f"{name} is a vector environment, and a planner follows one episode. "
            "Pass a single environment, from gymnasium.make() instead of make_vec()."
        )
    space = getattr(problem, "action_space", None)
    if any(package == "gym" for package, _ in bases) or type(space).__module__.startswith("gym."):
        raise old_gym(f"{name} is written for the old Gym")
    if not callable(getattr(problem, "step", None)) or space is None:
        raise ProblemError(
            f"An object of type {name} is not an environment: it needs a step() method and an "
            "action_space. Pass a gymnasium.Env, or an object that has both."
        )
    if not isinstance(space, gymnasium.Space):
        raise ProblemError(
            f"The action_space of {name} is a {type(space).__name__}, not a Gymnasium space. "
            "Use one from gymnasium.spaces, such as Discrete(4)."
        )


def old_gym(finding: str) -> ProblemError:
    return ProblemError(
        f"{finding}, but step() must return Gymnasium's (observation, reward, terminated, truncated, info). "
        "Port it to gymnasium.Env, or wrap it in shimmy.GymV21CompatibilityV0 or GymV26CompatibilityV0."
    )


def env_name(env: Any) -> str:
    """The id that the environment was made with, or else its class."""
    core = layers_of(env)[-1]
    return str(getattr(getattr(core, "spec", None), "id", type(core).__name__))


def was_reset(env: Any) -> bool:
    """False if anything shows that the environment has not been reset."""
    *outer, core = layers_of(env)
    for layer in outer:
        if isinstance(layer, wrappers.OrderEnforcing) and not layer.has_reset:
            return False
        if isinstance(layer, wrappers.TimeLimit) and layer._elapsed_steps is None:
            # A limit put on after the reset cannot count: its first step would fail.
            return False
    if any(isinstance(layer, wrappers.OrderEnforcing) for layer in outer):
        return True
    if isinstance(core, ModelEnv):
        return core.state is not None
    profile = profile_of(core)
    return profile.was_reset(core) if profile.known else not _awaits_reset(core)


def _awaits_reset(core: Any) -> bool:
    """Whether an attribute that `reset` fills and `step` uses is still missing."""
    cls = type(core)
    used = _names_used(cls, ["step"])
    filled = {name for reset in functions_of(getattr(cls, "reset", None)) for name in always_filled(reset)}
    empty = [name for name in filled & used if getattr(core, name, None) is None]
    if not empty or any(not hasattr(core, name) for name in empty):
        return bool(empty)
    # A step may set one to `None` too, as when a key has been picked up.
    members = [member for parent in cls.__mro__ for member in vars(parent).items()]
    others = [one for name, member in members if name != "__init__" for one in functions_of(member)]
    unseeded = getattr(core, "_np_random", None) is None
    return unseeded and not any(may_empty(one, name) for one in filter(is_users, others) for name in empty)


def require_running(env: Any) -> None:
    """Raise if the environment is seen not to be in the middle of an episode."""
    if not was_reset(env):
        raise ProblemError(
            f"{env_name(env)} has not been reset, so it has no state to plan from. Call env.reset() first."
        )
    if _finished(env):
        raise ProblemError(
            f"The episode of {env_name(env)} is already finished, so there is nothing to decide. "
            "Call env.reset() first."
        )


def _finished(env: Any) -> bool:
    *outer, core = layers_of(env)
    for layer in outer:
        if has_end_flag(layer) or _wrapper_has_ended(layer):
            return True
        if not passes_ends_on(layer):
            return False  # it may play on after the inner environment has ended
    profile = profile_of(core)
    if not profile.known or has_own_step(core):
        if has_end_flag(core):
            return True
        if not passes_ends_on(core):
            return False
    left = profile.steps_left(core)
    return profile.finished(core) or (left is not None and left <= 0)


def _wrapper_has_ended(layer: Any) -> bool:
    if isinstance(layer, wrappers.TimeLimit):
        return (layer._elapsed_steps or 0) >= layer._max_episode_steps
    if isinstance(layer, Recorder):
        return layer.last is not None and layer.last.ended
    return isinstance(layer, wrappers.Autoreset) and bool(layer.autoreset)


def has_end_flag(layer: Any) -> bool:
    """Whether a flag with a usual name, and one that `reset` clears, says that the episode is over."""
    own = attributes(layer)
    raised = [name for name in _END_FLAGS if isinstance(own.get(name), bool | np.bool_) and own[name]]
    if not raised or not hasattr(layer, "reset"):
        return bool(raised)
    helpers = _names_used(type(layer), ["reset"]) - {"step"}
    return not _names_used(type(layer), {"reset", *helpers}).isdisjoint(raised)


def _names_used(cls: type, methods: Iterable[str]) -> set[str]:
    members = [vars(parent).get(name) for parent in cls.__mro__ for name in methods]
    return {name for member in members for one in functions_of(member) for name in mentions(one.__code__)}


def has_own_step(core: Any) -> bool:
    return "step" in attributes(core) or any(map(is_users, functions_of(type(core).step)))


def bare_env(env: Any) -> Any:
    """The unwrapped environment, if stepping it gives the same rewards, dynamics and masks; else `None`."""
    *outer, core = layers_of(env)
    plain = all(map(is_transparent, outer)) and not any(map(adds_mask, outer))
    return core if plain and not is_patched(core) else None


def steps_left(env: Any) -> int | None:
    """Steps to the tightest time limit, or `None`. An unknown wrapper is taken to make one inner step."""
    *outer, core = layers_of(env)
    limits, stride = [], 1
    for layer in outer:
        if isinstance(layer, wrappers.TimeLimit):
            limits.append(math.ceil((layer._max_episode_steps - (layer._elapsed_steps or 0)) / stride))
        dependence = known_dependence(layer)
        stride *= (dependence and dependence.stride) or 1
    profile = profile_of(core)
    if not has_own_step(core) and profile.was_reset(core) and (own := profile.steps_left(core)) is not None:
        limits.append(math.ceil(own / stride))
    return min(limits, default=None)
