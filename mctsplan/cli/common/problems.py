"""Games, models and environments from the names that the command line is given."""

from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium
from gymnasium.spaces import Discrete

from mctsplan.adapters.registry import import_users_module, make_env
from mctsplan.errors import SettingError, unknown_name
from mctsplan.experiments.makers import bound, env_maker
from mctsplan.model.definition import is_model, require_model
from mctsplan.workers.user_files import load_file
from mctsplan_envs import GAMES

_modules: dict[tuple[Path, bytes], ModuleType] = {}


def make_game(name: str, keywords: dict[str, Any]) -> Any:
    """A bundled game, or a model with listed actions from `file.py:Class` or `module:Class`."""
    if name not in GAMES and ":" not in name and not name.endswith(".py"):
        raise SettingError(f"{unknown_name('game', name, GAMES)} Name your own as file.py:Class.")
    game = make_problem(name, keywords)
    if not is_model(game):
        raise SettingError(
            f"{name} is not a model: a class with initial_state(rng) and step(state, action). "
            "Name one, or use `mctsplan play` for an environment."
        )
    require_model(game)
    if not isinstance(game.action_space, Discrete):
        raise SettingError(
            f"The actions of {name} are {game.action_space}, and a game's must be Discrete. "
            "Plan in it with mctsplan.Planner."
        )
    return game


def make_problem(name: str, keywords: dict[str, Any]) -> Any:
    """A game, an environment by its id, or an instance of `file.py:Class` or `module:Class`."""
    if name in GAMES:
        return bound(name, GAMES[name], keywords)()
    member, maker = _find(name)
    return bound(member, maker, keywords)() if maker else make_env(member, **keywords)


def make_playable(name: str, keywords: dict[str, Any]) -> Any:
    """An environment by its id, or from the user's class or function, which may also give a model."""
    member, maker = _find(name)
    return env_maker(member, maker, keywords)() if maker else make_env(member, **keywords)


def _find(name: str) -> tuple[str, Any]:
    """The last part of the name, and the class or function that it names: None for an environment's id."""
    if name.endswith(".py"):
        raise SettingError(f"{name!r} names a file but no class. Write {name}:Class.")
    home, _, member = name.rpartition(":")
    if not home:
        return name, None
    module = _load_file(Path(home)) if home.endswith(".py") else _load_module(home)
    if callable(maker := getattr(module, member, None)):
        return member, maker
    if member.isidentifier() and not _is_registered(member):
        own = [key for key, value in vars(module).items() if _is_class_of(value, module)]
        raise unknown_name(f"class of {home}", member, own)
    return member, None


def _load_file(path: Path) -> ModuleType:
    """`play` makes many environments, and runs the file once for them all."""
    version = path.resolve(), path.read_bytes() if path.is_file() else b""
    if version not in _modules:
        _modules[version] = load_file(path)
    return _modules[version]


def _is_class_of(value: Any, module: ModuleType) -> bool:
    return isinstance(value, type) and value.__module__.startswith(module.__name__)


def _is_registered(name: str) -> bool:
    return any(spec.name == name for spec in gymnasium.registry.values())


def _load_module(name: str) -> ModuleType:
    if not all(map(str.isidentifier, name.split("."))):
        raise SettingError(
            f"{name!r} is neither a module nor a .py file. Write module:Class or file.py:Class."
        )
    return import_users_module(name)
