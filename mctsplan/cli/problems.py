"""Games, models and environments from the names that the command line is given."""

import importlib
import importlib.util
import inspect
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from mctsplan.errors import SettingError, unknown_name
from mctsplan_envs import GAMES


def make_game(name: str, keywords: dict[str, Any]) -> Any:
    if name not in GAMES:
        raise unknown_name("game", name, GAMES)
    return _construct(name, GAMES[name], keywords)


def make_problem(name: str, keywords: dict[str, Any]) -> Any:
    """A game, an environment by its id, or an instance of `file.py:Class` or `module:Class`."""
    from mctsplan.adapters.registry import make_env

    if name in GAMES:
        return make_game(name, keywords)
    if name.endswith(".py"):
        raise SettingError(f"{name!r} names a file but no class. Write {name}:Class.")
    home, _, member = name.rpartition(":")
    if not home:
        return make_env(name, **keywords)
    module = _load_file(Path(home)) if home.endswith(".py") else _load_module(home)
    if callable(maker := getattr(module, member, None)):
        return _construct(member, maker, keywords)
    if member.isidentifier() and not _is_registered(member):
        own = [key for key, value in vars(module).items() if _is_class_of(value, module)]
        raise unknown_name(f"class of {home}", member, own)
    return make_env(member, **keywords)


def _is_class_of(value: Any, module: ModuleType) -> bool:
    return isinstance(value, type) and value.__module__.startswith(module.__name__)


def _is_registered(name: str) -> bool:
    import gymnasium

    return any(spec.name == name for spec in gymnasium.registry.values())


def _construct(name: str, maker: Any, keywords: dict[str, Any]) -> Any:
    signature = inspect.signature(maker)
    try:
        signature.bind(**keywords)
    except TypeError as error:
        names = ", ".join(signature.parameters)
        remedy = f"Its arguments, for --env-arg, are: {names}." if names else "It takes no --env-arg."
        raise SettingError(f"{name} cannot be made ({error}). {remedy}") from None
    return maker(**keywords)


def _load_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise SettingError(f"The file {path} does not exist. Give its path from the working directory.")
    sys.path.append(str(path.resolve().parent))  # for the modules beside it
    # Classes are found again through `sys.modules`, where the file must not displace a namesake.
    name = path.stem.replace(".", "_")
    while name in sys.modules or _is_elsewhere(name, path):
        name += "_"
    spec: Any = importlib.util.spec_from_file_location(name, path.resolve())
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _is_elsewhere(name: str, path: Path) -> bool:
    spec = importlib.util.find_spec(name)
    return spec is not None and spec.origin != str(path.resolve())


def _load_module(name: str) -> ModuleType:
    from mctsplan.adapters.registry import import_users_module

    if not all(map(str.isidentifier, name.split("."))):
        raise SettingError(
            f"{name!r} is neither a module nor a .py file. Write module:Class or file.py:Class."
        )
    return import_users_module(name)
