"""The work, with all that a fresh interpreter needs to do it."""

import os
import pickle
import sys
import uuid
import zlib
from contextlib import suppress
from typing import Any, NamedTuple

import xxhash

from mctsplan.workers import environments, user_code
from mctsplan.workers.pickling import pickled

_finder = user_code.Finder()


class Parcel(NamedTuple):
    name: str
    code: str
    """A digest of the user's modules. A process that has served other ones cannot serve this parcel."""
    content: bytes


def pack(work: object) -> Parcel:
    folders, modules = user_code.own_folders(), user_code.own_modules()
    parts = folders, modules, user_code.loose_lines(), environments.packed_registry(), pickled(work)
    code = xxhash.xxh3_128_hexdigest(repr((folders[0], modules)).encode())
    return Parcel(uuid.uuid4().hex, code, zlib.compress(pickle.dumps(parts), 1))


def unpack(content: bytes) -> Any:
    folders, _finder.sources, loose_lines, registry, work = pickle.loads(zlib.decompress(content))
    with suppress(OSError):  # another machine need not have the folder
        os.chdir(folders[0])
    sys.path += [folder for folder in dict.fromkeys(folders) if folder not in sys.path]
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    for path, lines in loose_lines.items():
        user_code.remember_lines(path, lines)
    environments.register(registry)
    return pickle.loads(work)
