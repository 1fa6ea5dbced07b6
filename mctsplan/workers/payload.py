"""The work to be done, packed with everything that a new interpreter needs to do it."""

import os
import pickle
import sys
import uuid
import zlib
from contextlib import suppress
from typing import Any, NamedTuple

import xxhash

from mctsplan.workers import gym_registry, user_code
from mctsplan.workers.pickling import dumps_or_explain

_finder = user_code.Finder()


class Payload(NamedTuple):
    """The pickled work, with the user's source code and Gymnasium's registry."""

    name: str
    code: str
    """A digest of the user's modules. A process that has imported other versions cannot be reused."""
    content: bytes


def pack(work: object) -> Payload:
    folders, modules = user_code.user_folders(), user_code.user_modules()
    main_source_lines, registry = user_code.main_source_lines(), gym_registry.packed_registry()
    parts = folders, modules, main_source_lines, registry, dumps_or_explain(work)
    code = xxhash.xxh3_128_hexdigest(repr((folders[0], modules)).encode())
    return Payload(uuid.uuid4().hex, code, zlib.compress(pickle.dumps(parts), 1))


def unpack(content: bytes) -> Any:
    """In a worker: reproduce the caller's directory, modules and registry, and return the work."""
    folders, _finder.sources, main_source_lines, registry, work = pickle.loads(zlib.decompress(content))
    with suppress(OSError):  # another machine need not have the folder
        os.chdir(folders[0])
    sys.path += [folder for folder in dict.fromkeys(folders) if folder not in sys.path]
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    for path, lines in main_source_lines.items():
        user_code.cache_source_lines(path, lines)
    gym_registry.register(registry)
    return pickle.loads(work)
