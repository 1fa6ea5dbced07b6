"""Sending the source of a user's modules to a worker, which may have no access to their files."""

import linecache
import os
import sys
import sysconfig
from contextlib import suppress
from importlib.abc import MetaPathFinder
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, SourceFileLoader
from importlib.util import decode_source, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from mctsplan.loading import LOADED_FILES

_NEVER_SENT = {"__main__", "__mp_main__", "mctsplan", "mctsplan_envs"}
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


class Source(NamedTuple):
    path: str
    text: bytes


def user_folders() -> list[str]:
    """The working directory, the script's folder, and the folders of files given as `file.py:name`."""
    files = [*map(str, LOADED_FILES.values()), file_of(sys.modules.get("__main__"))]
    folders = [os.getcwd(), *(os.path.dirname(os.path.abspath(file)) for file in files if file)]
    return [folder for place, folder in enumerate(folders) if place == 0 or not is_installed(folder)]


def user_modules() -> dict[str, Source]:
    """The modules imported from `user_folders`, except packages that contain native code."""
    folders = tuple(os.path.join(folder, "") for folder in user_folders())
    files = {name: file_of(module) for name, module in sys.modules.copy().items()}
    files = {name: file for name, file in files.items() if file.startswith(folders)}
    native = {package_of(name) for name, file in files.items() if file.endswith(tuple(EXTENSION_SUFFIXES))}
    sources, left_out = {}, native | _NEVER_SENT
    for name, file in sorted(files.items()):
        is_own = file.endswith(".py") and package_of(name) not in left_out and not is_installed(file)
        if is_own or name in LOADED_FILES:
            with suppress(OSError):
                sources[name] = Source(file, Path(file).read_bytes())
    return sources


def main_source_lines() -> dict[str, list[str]]:
    """The source of the script and of a notebook's cells. Pickles omit it, and the adapters read it."""
    entries: dict[str, Any] = linecache.cache.copy()
    lines = {name: entry[2] for name, entry in entries.items() if len(entry) == 4 and entry[1] is None}
    script = file_of(sys.modules.get("__main__"))
    return (lines | {script: linecache.getlines(script)}) if script else lines


def cache_source_lines(path: str, lines: list[str]) -> None:
    linecache.cache[path] = (sum(map(len, lines)), None, lines, path)  # an entry with no date never expires


class Finder(MetaPathFinder):
    """Imports the caller's version of a module, unless the worker has the same one."""

    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}

    def find_spec(self, name: str, path: Any = None, target: ModuleType | None = None) -> ModuleSpec | None:
        source = self.sources.get(name)
        if source is None and not any(known.startswith(f"{name}.") for known in self.sources):
            return None
        specs = (finder.find_spec(name, path) for finder in sys.meta_path if finder is not self)
        found = next(filter(None, specs), None)
        if source is None:  # a folder without __init__.py
            return found or ModuleSpec(name, None, is_package=True)
        with suppress(OSError):
            if found and found.origin and Path(found.origin).read_bytes() == source.text:
                return found
        return spec_from_file_location(name, source.path, loader=_Loader(name, source))


class _Loader(SourceFileLoader):
    """The module keeps the caller's `__file__`, so that on a shared disk it finds the data beside it."""

    def __init__(self, name: str, source: Source) -> None:
        super().__init__(name, source.path)
        self._text = source.text

    def get_code(self, fullname: str) -> CodeType:
        cache_source_lines(self.path, decode_source(self._text).splitlines(keepends=True))
        return compile(self._text, self.path, "exec", dont_inherit=True)


def file_of(module: object) -> str:
    if not issubclass(type(module), ModuleType):
        return ""
    file = object.__getattribute__(module, "__dict__").get("__file__")  # `getattr` would load a lazy module
    return file if isinstance(file, str) else ""


def package_of(name: str) -> str:
    return name.partition(".")[0]


def is_installed(path: str) -> bool:
    return "site-packages" in path or "dist-packages" in path or path.startswith(_STANDARD_LIBRARY)
