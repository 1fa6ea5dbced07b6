"""Games, models and environments from the names that the command line is given."""

from typing import Any

import gymnasium
from gymnasium.spaces import Discrete

from mctsplan.adapters.gymnasium.registry import make_env
from mctsplan.errors import SettingError, unknown_name
from mctsplan.experiments.makers import checked_call, env_maker
from mctsplan.loading import load_module, member_of
from mctsplan.model.definition import is_model, require_model
from mctsplan_envs import GAMES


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
        return checked_call(name, GAMES[name], keywords)()
    member, maker = _find(name)
    return checked_call(member, maker, keywords)() if maker else make_env(member, **keywords)


def make_playable(name: str, keywords: dict[str, Any]) -> Any:
    """An environment by its id, or from the user's class or function, which may also give a model."""
    member, maker = _find(name)
    return env_maker(member, maker, keywords)() if maker else make_env(member, **keywords)


def _find(name: str) -> tuple[str, Any]:
    """Return the last part of the name, and the class or function that it names (None for an id)."""
    if name.endswith(".py"):
        raise SettingError(f"{name!r} names a file but no class. Write {name}:Class.")
    location, _, member = name.rpartition(":")
    if not location:
        return name, None
    if not location.endswith(".py") and not all(map(str.isidentifier, location.split("."))):
        raise SettingError(
            f"{location!r} is neither a module nor a .py file. Write module:Class or file.py:Class."
        )
    module = load_module(location)
    if callable(maker := getattr(module, member, None)):
        return member, maker
    if member.isidentifier() and all(spec.name != member for spec in gymnasium.registry.values()):
        found = member_of(module, location, member, "class")
        raise SettingError(f"{name} is {found!r}, not a class or a function. Name one that makes a problem.")
    return member, None
