"""What can be told about a live environment from the outside, without touching it."""

import math
from typing import Any

import gymnasium
from gymnasium import wrappers

from mctsplan.adapters.families import family_of
from mctsplan.adapters.families.family import has_end_flag
from mctsplan.adapters.reading.reach import functions_of, is_users
from mctsplan.adapters.reading.syntax import always_set
from mctsplan.adapters.replay import Recorder
from mctsplan.adapters.state.anatomy import attributes
from mctsplan.adapters.wrappers import is_onlooker, is_patched, is_transparent, known_sight, layers_of
from mctsplan.errors import ProblemError


def refuse_unsupported(problem: Any) -> None:
    """Raise unless `problem` is a single environment with Gymnasium's interface."""
    if isinstance(problem, str):
        raise ProblemError(f"{problem!r} is a name, not an environment. Pass gymnasium.make({problem!r}).")
    if isinstance(problem, type):
        raise ProblemError(f"{problem.__name__} is a class, not an environment. Pass {problem.__name__}().")
    name = type(problem).__name__
    bases = {(cls.__module__.partition(".")[0], cls.__name__) for cls in type(problem).__mro__}
    if isinstance(problem, gymnasium.vector.VectorEnv) or ("stable_baselines3", "VecEnv") in bases:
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
    family = family_of(core)
    return family.was_reset(core) if family.known else not _awaits_reset(core)


def _awaits_reset(core: Any) -> bool:
    """Whether an attribute that `reset` sets and `step` uses is still missing."""
    resets, steps = (functions_of(getattr(type(core), name, None)) for name in ("reset", "step"))
    if not resets or not steps:
        return False
    return any(not hasattr(core, name) for name in always_set(resets[0]) & set(steps[0].__code__.co_names))


def require_running(env: Any) -> None:
    """Raise if the environment is seen not to be in the middle of an episode."""
    if not was_reset(env):
        raise ProblemError(
            f"{env_name(env)} has not been reset, so it has no state to plan from. Call env.reset() first."
        )
    left = steps_left(env)
    if (left is not None and left <= 0) or _finished(env):
        raise ProblemError(
            f"The episode of {env_name(env)} is already finished, so there is nothing to decide. "
            "Call env.reset() first."
        )


def _finished(env: Any) -> bool:
    *outer, core = layers_of(env)
    if any(type(layer) is wrappers.Autoreset and layer.autoreset for layer in outer):
        return True
    for layer in outer:
        if not is_onlooker(layer) and has_end_flag(layer):
            return True
        if known_sight(layer) is None or "step" in vars(layer):
            return False  # it may play on after the inner environment has ended
    if any(isinstance(layer, Recorder) and layer.last and layer.last.ended for layer in outer):
        return True
    return has_end_flag(core) if has_own_step(core) else family_of(core).finished(core)


def has_own_step(core: Any) -> bool:
    return "step" in attributes(core) or any(map(is_users, functions_of(type(core).step)))


def bare_env(env: Any) -> Any:
    """The unwrapped environment, if stepping it gives the same rewards and dynamics; otherwise `None`."""
    *outer, core = layers_of(env)
    return core if all(map(is_transparent, outer)) and not is_patched(core) else None


def steps_left(env: Any) -> int | None:
    """Steps to the tightest time limit, or `None`. A wrapper of unknown kind counts as one step a step."""
    *outer, core = layers_of(env)
    limits, stride = [], 1
    for layer in outer:
        if isinstance(layer, wrappers.TimeLimit):
            limits.append(math.ceil((layer._max_episode_steps - (layer._elapsed_steps or 0)) / stride))
        sight = known_sight(layer)
        stride *= (sight and sight.stride) or 1
    family = family_of(core)
    if not has_own_step(core) and family.was_reset(core) and (own := family.steps_left(core)) is not None:
        limits.append(math.ceil(own / stride))
    return min(limits, default=None)
