"""The public interface, line by line. A release may add lines to interface.txt, and change none.

`PIN=1 pytest tests/cli/test_interface.py` writes the file anew.
"""

import dataclasses
import inspect
import os
import re
from pathlib import Path

import gymnasium as gym
import typer
from gymnasium.envs.registration import load_env_creator
from test_solve_command import FILES

import mctsplan
import mctsplan_envs
from mctsplan.algorithms.presets import PRESETS
from mctsplan.algorithms.text import options_of
from mctsplan.cli import app
from mctsplan.result import Branch, Leader, Tree
from mctsplan_envs.shop.schedule import Entry

PINNED = Path(__file__).with_name("interface.txt")
ANSWERS = mctsplan_envs.Schedule, mctsplan_envs.Tour, mctsplan_envs.Routes, mctsplan_envs.Moves
MADE_BY_US = (
    *ANSWERS,
    mctsplan.Algorithm,
    mctsplan.SearchResult,
    mctsplan.SolveResult,
    mctsplan.Comparison,
    mctsplan.Effort,
    Tree,
    Branch,
)
DOMAINS_OWN_METHODS = {
    "JobShop": ["dispatch"],
    "Sailing": ["optimal_q_values", "plot_policy"],
    "UncertainShop": ["play", "rule_policy"],
}
"""Beside those of every model."""
DOCUMENTED_FIELDS = {
    "KuhnPoker": ["cards"],
    "LeducPoker": ["cards"],
    "LightDark": ["position"],
    "RockSample": ["good", "odds"],
    "Sailing": ["x", "y", "wind", "tack"],
    "Tiger": ["tiger", "heard"],
}
"""Of a state. The others are private."""
COMMANDS = {
    "play": "CartPole-v1 --steps 50 --max-steps 2 --episodes 2",
    "analyse": "tic-tac-toe --simulations 5",
    "match": "tic-tac-toe uct random --games 2 --simulations 5",
    "compare": "CartPole-v1 --steps 50 --max-steps 2 --episodes 2",
    "check": "CartPole-v1",
    "list": "",
}


def parameters(name, function):
    """A line each, so that adding one changes no other. One that may go by position has its place."""
    yield f"{name}()"
    listed = [item for item in inspect.signature(function).parameters.values() if item.name != "self"]
    for place, item in enumerate(listed):
        stars = {item.VAR_POSITIONAL: "*", item.VAR_KEYWORD: "**"}.get(item.kind, "")
        where = f" at {place}" * (item.kind == item.POSITIONAL_OR_KEYWORD)
        yield f"{name}({stars}{item.name}{'' if stars or item.default is item.empty else '='}){where}"


def members(name, cls):
    if issubclass(cls, Exception):
        yield from (f"{name} is a {base.__name__}" for base in cls.__mro__[1:-3])
        return
    if cls not in MADE_BY_US and inspect.isfunction(cls.__init__):
        yield from parameters(name, cls.__init__)
    if cls is mctsplan.Algorithm:  # its options are set through the presets, and shown by str()
        return
    fields = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    for member in {*vars(cls), *fields, *getattr(cls, "kinds", ())} - {"kinds"}:
        if not member.startswith("_"):
            found = getattr(cls, member, None)
            yield from (parameters(f"{name}.{member}", found) if callable(found) else [f"{name}.{member}"])


def python_names():
    for name in mctsplan.__all__:
        found = getattr(mctsplan, name)
        yield f"mctsplan.{name}"
        if inspect.isclass(found):
            yield from members(f"mctsplan.{name}", found)
        elif callable(found):
            yield from parameters(f"mctsplan.{name}", found)
    for path, cls in {"tree": Tree, "tree.branches[]": Branch}.items():
        yield from members(f"mctsplan.SearchResult.{path}", cls)
    yield from (f"mctsplan.SearchResult.history[] {name} at {n}" for n, name in enumerate(Leader._fields))
    yield from (f"algorithm {name}:{option}" for name in PRESETS for option in ["", *options_of(name)])


def domain_names():
    for name in mctsplan_envs.__all__:
        found, path = getattr(mctsplan_envs, name), f"mctsplan_envs.{name}"
        if found in (*ANSWERS, mctsplan_envs.InstanceError):
            yield from (path, *members(path, found))
        else:
            yield from parameters(path, found) if callable(found) else [path]
        for method in DOMAINS_OWN_METHODS.get(name, []):
            yield from parameters(f"{path}.{method}", getattr(found, method))
    yield from (f"mctsplan_envs.Schedule.operations[].{name} at {n}" for n, name in enumerate(Entry._fields))
    yield from (f"game {name}" for name in mctsplan_envs.GAMES)
    yield from (f"dispatching rule {name}" for name in mctsplan_envs.DISPATCHING_RULES)


def domain_fields():
    for name, fields in DOCUMENTED_FIELDS.items():
        state = getattr(mctsplan_envs, name)().initial_state(mctsplan.Random(0))
        yield from (f"state of {name} {field}" for field in fields if hasattr(state, field))
    if hasattr(mctsplan_envs.RockSample(), "places"):
        yield "mctsplan_envs.RockSample.places"
    yield from (f"info of mctsplan/PacMan-v0 {key}" for key in gym.make("mctsplan/PacMan-v0").reset()[1])


def environments():
    for name in (name for name in gym.registry if name.startswith("mctsplan/")):
        yield f"environment {name}"
        keywords = inspect.signature(load_env_creator(gym.spec(name).entry_point)).parameters.values()
        yield from (f"environment {name} {item.name}" for item in keywords if item.kind != item.VAR_KEYWORD)


def flags():
    for name, command in typer.main.get_command(app).commands.items():
        for place, item in enumerate(command.params):  # an argument has a place, and no name
            is_flag = item.param_type_name == "option"
            yield from (f"command {name} {word}" for word in (item.opts if is_flag else [f"at {place}"]))


def keys(value, path):
    if isinstance(value, list):
        for item in value:
            yield from keys(item, f"{path}[]")
    elif isinstance(value, dict) and not re.search(r"\.(options|libraries\[\])$", path):
        for name, item in value.items():
            key = "LABEL" if re.search(r"\.(envs|contenders(\.LABEL)?)$", path) else name
            yield f"{path}.{key}"
            yield from keys(item, f"{path}.{key}")


def json_keys(cli, folder):
    for name, words in COMMANDS.items():
        yield from keys(cli(f"{name} {words} --json").record, f"json {name} ")
    for name in ("shop", "tour", "routes", "board"):
        (folder / name).write_text(FILES[name], "utf-8")
        yield from keys(
            cli("solve --simulations 1 --workers 1 --json", folder / name).record, f"json solve {name} "
        )


def test_the_interface_is_as_pinned(cli, tmp_path):
    present = {
        *python_names(),
        *domain_names(),
        *domain_fields(),
        *environments(),
        *flags(),
        *json_keys(cli, tmp_path),
    }
    if os.environ.get("PIN"):
        PINNED.write_text("".join(f"{line}\n" for line in sorted(present)), "utf-8")
    pinned = set(PINNED.read_text("utf-8").splitlines())
    assert pinned - present == set(), "These were promised."
    assert present - pinned == set(), "These would be promised for ever. If that is meant, pin them."
