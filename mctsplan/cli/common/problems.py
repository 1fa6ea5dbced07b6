"""Games, models and environments from the names that the command line is given."""

import inspect
from pathlib import Path
from types import ModuleType
from typing import Any

from mctsplan.errors import SettingError, unknown_name
from mctsplan.workers.user_files import load_file
from mctsplan_envs import GAMES

_modules: dict[tuple[Path, bytes], ModuleType] = {}


def make_game(name: str, keywords: dict[str, Any]) -> Any:
    """A bundled game, or a model with listed actions from `file.py:Class` or `module:Class`."""
    from gymnasium.spaces import Discrete

    from mctsplan.model.definition import is_model, require_model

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
    from mctsplan.adapters.registry import make_env

    if name in GAMES:
        return _construct(name, GAMES[name], keywords)
    member, maker = _find(name)
    return _construct(member, maker, keywords) if maker else make_env(member, **keywords)


def make_playable(name: str, keywords: dict[str, Any]) -> Any:
    """An environment by its id, or from the user's class or function, which may also give a model."""
    from mctsplan.adapters.registry import make_env
    from mctsplan.experiments.study.entries import as_env
    from mctsplan.model.definition import is_model
    from mctsplan.model.environment import ModelEnv

    member, maker = _find(name)
    if maker is None:
        return make_env(member, **keywords)
    own, parameters = dict(keywords), inspect.signature(maker).parameters
    limit = None if "max_episode_steps" in parameters else own.pop("max_episode_steps", None)
    mode = None if "render_mode" in parameters else own.pop("render_mode", None)
    made = _construct(member, maker, own)
    if is_model(made):
        made = ModelEnv(made, render_mode=mode)
    elif mode:
        made = _construct(member, maker, own | {"render_mode": mode})
    return as_env(made, limit)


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


def _load_module(name: str) -> ModuleType:
    from mctsplan.adapters.registry import import_users_module

    if not all(map(str.isidentifier, name.split("."))):
        raise SettingError(
            f"{name!r} is neither a module nor a .py file. Write module:Class or file.py:Class."
        )
    return import_users_module(name)
