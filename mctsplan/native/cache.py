"""Keeps compiled code on disk, under a digest of everything that shaped it.

numba's own cache watches one source file a function and writes beside it. This one notices an edit to any
callee, works from a read-only install, and treats a damaged file as a missing one.
"""

import os
import pickle
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
import xxhash
from numba.core import compiler, serialize
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from mctsplan.native.deferral import calls_by_address
from mctsplan.notices import notify

_COMPILED_SOURCES = ("native/**/*.py", "model/**/*.py", "search/**/*.py", "beliefs/update_loop.py")
_CHECKSUM_BYTES = 16


def folder() -> Path:
    return Path(os.environ.get("MCTSPLAN_CACHE") or platformdirs.user_cache_dir("mctsplan"))


@cache
def _toolchain() -> str:
    """A digest of the toolkit's compiled sources, the compiler and the processor."""
    target = cpu_target.target_context.codegen().magic_tuple()
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    options = numba.config.BOUNDSCHECK, int(numba.config.OPT)
    root = Path(__file__).parents[1]
    sources = [
        (source.relative_to(root).as_posix(), xxhash.xxh3_128_hexdigest(source.read_bytes()))
        for pattern in _COMPILED_SOURCES
        for source in sorted(root.glob(pattern))
    ]
    return xxhash.xxh3_64_hexdigest(repr((versions, target, options, sources)).encode())


def _path(key: str) -> Path:
    return folder() / _toolchain() / f"{key}.bin"


def load(key: str) -> Any:
    """The compiled function stored under `key`, or None."""
    try:
        stored = _path(key).read_bytes()
    except OSError:
        return None
    checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    if xxhash.xxh3_128_digest(payload) != checksum:
        return None
    rtsys.initialize(cpu_target.target_context)
    try:
        return compiler.CompileResult._rebuild(cpu_target.target_context, *pickle.loads(payload))
    except (ImportError, AttributeError):  # it names a module or a class that has since moved
        return None


def save(key: str, compiled: Any) -> None:
    """Store a compiled function, atomically. A full or read-only disk costs only the next start."""
    if compiled.library.has_dynamic_globals or calls_by_address(compiled.library):
        return  # it holds addresses that die with this process
    payload = serialize.dumps(compiled._reduce())
    path, draft = _path(key), ""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(dir=path.parent, suffix=".part")
        with os.fdopen(handle, "wb") as file:
            file.write(xxhash.xxh3_128_digest(payload) + payload)
        os.replace(draft, path)
    except OSError as error:
        notify(
            f"cannot keep compiled code in {folder()} ({error.strerror}), so the next run compiles again. "
            "Set MCTSPLAN_CACHE to a folder that can be written."
        )
    finally:
        with suppress(OSError):
            os.unlink(draft)
