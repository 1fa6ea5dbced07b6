"""Fingerprints of installed packages, from their versions and files. Their functions are not followed."""

import hashlib
import os
import platform
import re
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import xxhash

from mctsplan.workers.user_code import file_of, is_installed, package_of

TOOLKIT = ("mctsplan", "mctsplan_envs")
_CODE = (".py", ".npy", ".npz", *EXTENSION_SUFFIXES)
_LARGEST = 16 << 20
"""Only the size of a larger file is digested."""
_version_of = cache(metadata.version)
"""Cached, because loaded code stays the same even if its package is upgraded meanwhile."""
_LISTED = {
    **{name: name for name in ("mctsplan", "gymnasium", "numpy", "numba", "torch", "jax", "mujoco")},
    **{name: name for name in ("stable_baselines3", "sb3_contrib", "ale_py", "minigrid", "highway_env")},
    "Box2D": "box2d",
}


def libraries_in_use() -> dict[str, str]:
    """The versions of Python, and of the imported libraries that results commonly depend on."""
    versions = {"python": platform.python_version()}
    for module, package in _LISTED.items():
        if module in sys.modules:
            with suppress(metadata.PackageNotFoundError):
                versions[package.replace("_", "-")] = _version_of(package)
    return versions


def is_library(name: Any) -> bool:
    """Whether the module of this name is Python's, the toolkit's or an installed one. It is not imported."""
    if not isinstance(name, str) or name == "__main__":
        return False
    package = package_of(name)
    if package in TOOLKIT or package in sys.builtin_module_names:
        return True
    file = file_of(sys.modules.get(name)) or file_of(sys.modules.get(package))
    places = [file] if file else _places_of(package)
    return any(map(is_installed, places)) if places else package in sys.stdlib_module_names


@cache
def library_digest(package: str) -> str:
    """Digest a package's files, which can change under one version, and its requirements' versions."""
    digest = hashlib.sha256(repr(_versions_behind(package)).encode())
    for place in map(Path, _places_of(package)):
        for path in sorted(_files_in(place)):
            size = path.stat().st_size
            content = xxhash.xxh3_128_hexdigest(path.read_bytes()) if size <= _LARGEST else size
            digest.update(repr((path.relative_to(place).as_posix(), content)).encode())
    return digest.hexdigest()[:16]


def _places_of(package: str) -> list[str]:
    """The package's folders, or its single file."""
    try:
        spec = find_spec(package)
    except (ImportError, ValueError):
        return []
    if spec and spec.submodule_search_locations:
        return list(spec.submodule_search_locations)
    return [spec.origin] if spec and spec.origin and spec.has_location else []


def _files_in(place: Path) -> list[Path]:
    if place.is_file():
        return [place]
    return [
        Path(folder, name) for folder, _, names in os.walk(place) for name in names if name.endswith(_CODE)
    ]


def _versions_behind(package: str) -> list[tuple[str, str]]:
    if package in (*TOOLKIT, "numpy", "gymnasium"):  # `libraries_in_use` already lists what these depend on
        return []
    versions: dict[str, str] = {}
    waiting = list(_distributions().get(package, ()))
    while waiting:
        name = re.sub(r"[-_.]+", "-", waiting.pop()).lower()
        if name not in versions:
            with suppress(metadata.PackageNotFoundError):
                versions[name] = _version_of(name)
                required = (
                    line for line in metadata.requires(name) or () if "extra" not in line.partition(";")[2]
                )
                waiting += [re.split(r"[^\w.-]", line)[0] for line in required]
    return sorted(versions.items())


_distributions = cache(metadata.packages_distributions)
