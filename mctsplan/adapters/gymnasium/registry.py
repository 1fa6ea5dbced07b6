"""Environments by id, with the package that registers each loaded only when it is asked for."""

import importlib
import inspect
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from difflib import get_close_matches
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator, parse_env_id

from mctsplan.adapters.gymnasium.known_envs import profile_of
from mctsplan.adapters.gymnasium.known_envs.box2d import Box2D
from mctsplan.adapters.replay import Replayable
from mctsplan.errors import ProblemError, SettingError
from mctsplan.loading import import_users_module

_ROADS = (
    "highway",
    "merge",
    "roundabout",
    "intersection",
    "parking",
    "racetrack",
    "two-way",
    "u-turn",
    "exit",
)
_PACKAGES = {
    "mctsplan_envs": ("mctsplan/",),
    "ale_py": ("ALE/",),
    "minigrid": ("MiniGrid-", "BabyAI-"),
    "highway_env": (*(f"{road}-" for road in _ROADS), "lane-keeping-"),
}
_EXTRAS = {
    "ale_py": "atari",
    "minigrid": "minigrid",
    "highway_env": "highway",
    "gymnasium.envs.box2d": "box2d",
    "gymnasium.envs.mujoco": "mujoco",
    "gymnasium.envs.classic_control": "render",
    "gymnasium.envs.toy_text": "render",
}


def make_env(env_id: str, **kwargs: Any) -> gymnasium.Env[Any, Any]:
    """Like `gymnasium.make`, ready to plan in, and silent on standard output."""
    with _banners_to_stderr():
        spec = _find(env_id)
        try:
            env = gymnasium.make(spec.id, **kwargs)
        except (gymnasium.error.DependencyNotInstalled, ImportError) as error:
            raise _missing(spec.id, str(spec.entry_point), error) from error
        except (TypeError, ValueError, LookupError, AssertionError, gymnasium.error.Error) as error:
            if not kwargs:
                raise
            raise _bad_arguments(spec, kwargs, error) from error
    return Replayable(env) if isinstance(profile_of(env.unwrapped), Box2D) else env


def full_id(env_id: str) -> str:
    """The id under which it is registered, once its package is loaded."""
    with _banners_to_stderr():
        return _find(env_id).id


@contextmanager
def _banners_to_stderr() -> Iterator[None]:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    with redirect_stdout(sys.stderr):
        yield


def _find(env_id: str) -> EnvSpec:
    module, _, name = env_id.rpartition(":")
    if module:
        import_users_module(module)
    for package, prefixes in _PACKAGES.items():
        if name not in gymnasium.registry and f"{name}-".startswith(prefixes):
            try:
                importlib.import_module(package)
            except ImportError as error:
                raise _missing(name, package, error) from error
    spec = _registered(name)
    if spec is None:  # the classic Atari ids have no prefix, and a slip may be in any package's
        for package in ("mctsplan_envs", "ale_py"):
            with suppress(ImportError):
                importlib.import_module(package)
        spec = _registered(name)
    if spec is None:
        raise _unknown(name)
    return spec


def _registered(env_id: str) -> EnvSpec | None:
    """The spec for an id, or for the latest version of one that has none. Outdated ids are refused."""
    try:
        namespace, name, version = parse_env_id(env_id)
    except gymnasium.error.Error:
        return None
    family = [
        spec for spec in gymnasium.registry.values() if (spec.namespace, spec.name) == (namespace, name)
    ]
    latest = max(family, key=lambda spec: spec.version or 0, default=None)
    exact = gymnasium.registry.get(env_id)
    retired = exact is not None and getattr(exact.entry_point, "__name__", "").startswith("_raise")
    if latest is None or (exact is not None and (not retired or exact is latest)):
        return exact
    if version is None:
        return latest
    state = "is outdated" if version < (latest.version or 0) else "does not exist"
    raise SettingError(f"The environment {env_id!r} {state}. Use the current version, {latest.id!r}.")


def _unknown(env_id: str) -> SettingError:
    ids = {known.lower(): known for known in gymnasium.registry}
    bare = {known.rpartition("/")[2]: original for known, original in ids.items()}
    close = get_close_matches(env_id.lower(), [*ids, *bare], n=1, cutoff=0.7)
    guess = f" Did you mean {(bare | ids)[close[0]]!r}?" if close else ""
    return SettingError(
        f"Unknown environment {env_id!r}.{guess} `mctsplan list` shows the ids; "
        "for one that your own module registers, write module:Id."
    )


def _missing(env_id: str, origin: str, error: Exception) -> ProblemError:
    extra = next((extra for package, extra in _EXTRAS.items() if origin.startswith(package)), None)
    if extra is None:
        return ProblemError(f"{env_id} cannot be loaded ({error}). Install the package that it needs.")
    return ProblemError(
        f"{env_id} needs a package that is not installed. Run: pip install 'mctsplan[{extra}]'"
    )


def _bad_arguments(spec: EnvSpec, kwargs: dict[str, Any], error: Exception) -> SettingError:
    given = ", ".join(f"{name}={value!r}" for name, value in kwargs.items())
    reason = str(error).partition(" was raised from the environment creator")[0] or type(error).__name__
    valid = _parameters(spec)
    remedy = (
        f"Its arguments are: {', '.join(valid)}." if valid else "See its documentation for its arguments."
    )
    return SettingError(f"{spec.id} cannot be made with {given} ({reason}). {remedy}")


def _parameters(spec: EnvSpec) -> list[str]:
    entry = spec.entry_point
    creator = entry if callable(entry) else load_env_creator(str(entry))
    parameters = inspect.signature(creator).parameters.values()
    return [one.name for one in parameters if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)]
