"""Plain descriptions of functions, files and libraries, by which a later run can tell a change."""

import hashlib
import math
import platform
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import gymnasium
import numpy as np

from mctsplan.errors import SettingError

_PLAIN = (bool, int, float, str, type(None))
_DEEPEST = 6
_version_of = cache(metadata.version)
"""What is loaded does not change, even if the package is upgraded meanwhile."""
_LIBRARIES = {
    **{name: name for name in ("mctsplan", "gymnasium", "numpy", "numba", "torch", "jax", "mujoco")},
    **{name: name for name in ("stable_baselines3", "sb3_contrib", "ale_py", "minigrid", "highway_env")},
    "Box2D": "box2d",
}


def describe(value: Any) -> Any:
    """JSON that equals itself when it is read back, and is the same in another process."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Enum | Path) or (isinstance(value, float) and not math.isfinite(value)):
        return str(value)
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, list | tuple):
        return [describe(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): describe(item) for key, item in value.items()}
    digest = hashlib.sha256()
    for part in _parts(value, _DEEPEST, True, {}):
        if part:  # with its length, or the arguments 1, 23 would pass for 12, 3
            digest.update(len(part).to_bytes(8) + part)
    return f"{name_of(value)} sha256:{digest.hexdigest()[:16]}"


def describe_file(path: Path) -> str:
    """The folder is left out, so that a comparison can be moved."""
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise SettingError(f"The file {path} cannot be read ({error.strerror}). Check its path.") from None
    return f"{path.name} sha256:{digest[:16]}"


def libraries_in_use() -> dict[str, str]:
    """With their versions."""
    versions = {"python": platform.python_version()}
    for module, package in _LIBRARIES.items():
        if module in sys.modules:
            with suppress(metadata.PackageNotFoundError):
                versions[package.replace("_", "-")] = _version_of(package)
    return versions


def name_of(value: Any) -> str:
    if isinstance(value, partial):
        return name_of(value.func)
    return str(getattr(value, "__name__", type(value).__name__)).strip("<>")


def _parts(value: Any, depth: int, with_plain: bool, met: dict[int, Any]) -> Iterator[bytes]:
    """The code and the weights that `value` holds; `with_plain`, also its own numbers and texts.

    Those that lie deeper are left out: they are mostly counters and clocks, which would forbid any resume.
    """
    if isinstance(value, (*_PLAIN, bytes, complex, np.generic, Enum, Path, range, gymnasium.Space)):
        yield repr(value).encode() * with_plain
    elif isinstance(value, ModuleType | gymnasium.Env) or not depth or id(value) in met:
        return
    elif isinstance(value, type):
        yield name_of(value).encode()
    elif hasattr(type(value), "__array__"):
        yield from _numbers(value)
    else:
        met[id(value)] = value  # held, or its id could be used again
        if isinstance(value, FunctionType):
            yield from _code(value.__code__)
        for item, counts in _holdings(value, depth == _DEEPEST):
            yield from _parts(item, depth - 1, with_plain and counts, met)


def _holdings(value: Any, outermost: bool) -> list[tuple[Any, bool]]:
    """What a value holds, each with whether plain values count there."""
    if isinstance(value, list | tuple):
        return [(item, True) for item in value]
    if isinstance(value, set | frozenset):
        return [(item, True) for item in sorted(value, key=repr)]
    if isinstance(value, Mapping):
        return [
            (item, True) for pair in sorted(value.items(), key=lambda pair: str(pair[0])) for item in pair
        ]
    if isinstance(value, partial):
        return [(value.func, True), (value.args, True), (value.keywords, True)]
    if isinstance(value, MethodType):
        return [(value.__func__, True), (value.__self__, True)]
    if isinstance(value, FunctionType):
        return _function_holdings(value)
    for network in (value, getattr(value, "policy", value)):  # Stable-Baselines3 has its weights there
        if _is_network(network):
            return [(network.state_dict(), False)]
    methods = [(getattr(type(value), name, None), False) for name in ("predict", "__call__")]
    attributes = sorted(getattr(value, "__dict__", {}).items())
    if any(_is_network(item) for _, item in attributes):  # what is private beside it may be a cache of it
        attributes = [(name, item) for name, item in attributes if name[0] != "_" or _is_network(item)]
    # A private flag can be all that tells two evaluators of one model apart.
    return methods + [
        (item, outermost and (name[0] != "_" or type(item) is bool)) for name, item in attributes
    ]


def _is_network(value: Any) -> bool:
    return hasattr(type(value), "state_dict")


def _function_holdings(function: FunctionType) -> list[tuple[Any, bool]]:
    held: list[tuple[Any, bool]] = [(function.__defaults__, True), (function.__kwdefaults__, True)]
    for cell in function.__closure__ or ():
        try:
            held.append((cell.cell_contents, not isinstance(cell.cell_contents, list | set)))
        except ValueError:  # not assigned yet
            continue
    for name in function.__code__.co_names:
        item = function.__globals__.get(name)
        if not isinstance(item, FunctionType) or item.__globals__ is function.__globals__:
            held.append((item, False))
    return held


def _code(code: CodeType) -> Iterator[bytes]:
    yield code.co_code + " ".join(code.co_names).encode()
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code(constant)
        else:
            yield repr(sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant).encode()


def _numbers(value: Any) -> Iterator[bytes]:
    array = np.asarray(value.detach().cpu().double() if hasattr(value, "detach") else value)
    if not array.dtype.hasobject:
        yield repr(array.shape).encode() + array.tobytes()
