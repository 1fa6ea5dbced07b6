"""Loading a user's code from the text that names it: `file.py:name` or `module:name`."""

import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType
from typing import Any

from mctsplan.errors import SettingError, unknown_name

LOADED_FILES: dict[str, Path] = {}
"""The files that were run, by module name. A worker cannot import them by that name, so it is sent them."""
Modules = dict[tuple[Path, bytes], ModuleType]
"""Files that were run, by their path and their text."""

_scope: ContextVar[tuple[Path, Modules] | None] = ContextVar("scope", default=None)
_modules: Modules = {}


@contextmanager
def loading_from(folder: Path, modules: Modules) -> Iterator[None]:
    """In this context, a file's path is relative to `folder`, and `modules` caches the files that are run.

    So one text can name different objects at different times: do not cache what it names by the text.
    """
    token = _scope.set((folder, modules))
    try:
        yield
    finally:
        _scope.reset(token)


def load_object(reference: str, kind: str = "function") -> Any:
    """Return the object that `file.py:name` or `module:name` refers to. An error calls it a `kind`."""
    if reference.endswith(".py"):
        raise SettingError(f"{reference!r} names a file but no {kind}. Write {reference}:{kind}.")
    location, _, name = reference.rpartition(":")
    return member_of(load_module(location), location, name, kind)


def load_module(location: str) -> ModuleType:
    """Load a `.py` file or import a module. A file is run again only if its text has changed."""
    if not location.endswith(".py"):
        return import_users_module(location)
    folder, modules = _scope.get() or (Path(), _modules)
    path = folder / os.path.expanduser(location)
    version = path.resolve(), path.read_bytes() if path.is_file() else b""
    if version not in modules:
        modules[version] = _run_file(path)
    return modules[version]


def member_of(module: ModuleType, location: str, name: str, kind: str) -> Any:
    """Return the module's attribute, or raise an error that lists what the module defines."""
    if hasattr(module, name):
        return getattr(module, name)
    defined = [
        key
        for key, value in vars(module).items()
        if f"{getattr(value, '__module__', '')}.".startswith(f"{module.__name__}.")
        and (kind != "class" or isinstance(value, type))
    ]
    raise unknown_name(f"{kind} of {location}", name, defined)


def import_users_module(name: str) -> ModuleType:
    """Import a module that is installed or is in the working directory."""
    if not all(name.split(".")) or "/" in name:
        raise SettingError(f"{name!r} is not a module's name. Write it as after `import`: my_envs.")
    if os.getcwd() not in sys.path and "" not in sys.path:
        sys.path.append(os.getcwd())  # `python -m` adds it, but a console script does not
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise SettingError(
            f"The module {name!r} cannot be found. Install it, or run from the folder that holds it."
        ) from None


def _run_file(path: Path) -> ModuleType:
    """Run a Python file as a new module."""
    if not path.is_file():
        raise SettingError(f"The file {path} does not exist. Give its path from the working directory.")
    path = path.resolve()
    sys.path.append(str(path.parent))  # so that it can import the modules beside it
    # Pickle finds classes through `sys.modules`, so the file needs a name that no other module has.
    name = path.stem.replace(".", "_")
    while name in sys.modules or _names_another_file(name, path):
        name += "_"
    spec: Any = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Python's bytecode cache would miss an edit that keeps the size and falls in the same second.
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    LOADED_FILES[name] = path
    return module


def _names_another_file(name: str, path: Path) -> bool:
    spec = importlib.util.find_spec(name)
    return spec is not None and spec.origin != str(path)
