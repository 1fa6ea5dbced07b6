"""Loading a user's Python file as a module."""

import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from mctsplan.errors import SettingError

LOADED: dict[str, Path] = {}
"""Each file by its module's name, under which a worker could not always import it."""


def load_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise SettingError(f"The file {path} does not exist. Give its path from the working directory.")
    path = path.resolve()
    sys.path.append(str(path.parent))  # for the modules beside it
    # Classes are found again through `sys.modules`, where the file must not displace a namesake.
    name = path.stem.replace(".", "_")
    while name in sys.modules or _is_elsewhere(name, path):
        name += "_"
    module = _execute(name, path)
    LOADED[name] = path
    return module


def _execute(name: str, path: Path) -> ModuleType:
    spec: Any = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _is_elsewhere(name: str, path: Path) -> bool:
    spec = importlib.util.find_spec(name)
    return spec is not None and spec.origin != str(path)
