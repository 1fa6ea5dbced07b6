"""The configuration of a comparison, whether it comes from Python, from flags or from a TOML file."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mctsplan.budget import Budget
from mctsplan.errors import SettingError
from mctsplan.experiments.results.comparison import REPORTS
from mctsplan.experiments.results.records import LIMITS, Record
from mctsplan.experiments.study.entries import Contender, Environment, contenders_of, environments_of, listed
from mctsplan.experiments.study.sources import Sources, is_text
from mctsplan.saving import reading, require_readable
from mctsplan.validation import require_choice, require_count, require_number

_VERSION = 1
"""The TOML file's format version. A file that gives none has version 1."""
_MOST_EPISODES = 10**9
_DEFAULTS: Record = {
    "envs": None,
    "contenders": ["random", "auto"],
    "budgets": None,
    "episodes": 10,
    "seed": 0,
    "max_steps": None,
    "discount": None,
    "output": None,
    "workers": 1,
    "scheduler": None,
}


@dataclass(frozen=True)
class Study:
    """A comparison's configuration, checked and with its functions and models loaded."""

    envs: dict[str, Environment]
    contenders: dict[str, dict[str, Contender]]
    settings: Record
    """The configuration as plain data, which the results file stores."""
    inputs: dict[str, Any]
    """The functions, models and other objects that the settings describe, by their path in the settings."""
    output: Path | None
    workers: int
    scheduler: Any


def configure(given: Record) -> Study:
    """Check the arguments of `compare`. If `envs` is a TOML file, the others override its values."""
    given = {key: value for key, value in given.items() if value is not None}
    from_arguments, stored, from_file = Sources(Path()), {}, None
    if is_text(given.get("envs")) and os.fspath(given["envs"]).lower().endswith(".toml"):
        path = Path(given.pop("envs"))
        stored, from_file = _read(path), Sources(path.parent)
    values = _DEFAULTS | stored | given

    def sources_of(key: str) -> Sources:
        return from_file if from_file and key not in given else from_arguments

    if values["envs"] is None:
        raise SettingError('No environment is given. Name some: envs = ["CartPole-v1"].')
    for name, least in (("episodes", 1), ("seed", 0), ("workers", 1)):
        require_count(name, values[name], least)
    if (discount := values["discount"]) is not None:
        require_number("discount", discount, 0, 1, above=True)
    budgets, output = _budgets(values["budgets"]), _output(values["output"], sources_of("output"))
    counts = {name: values[name] for name in ("episodes", "max_steps")}
    # These also override an environment's own counts.
    overrides = {name: given[name] for name in counts if from_file and name in given}
    envs = environments_of(values["envs"], counts, overrides, sources_of("envs"))
    for env in envs.values():
        require_count("episodes", env.description["episodes"], most=_MOST_EPISODES)
    contenders = contenders_of(values["contenders"], envs, sources_of("contenders"))
    settings = {
        "envs": {label: env.description for label, env in envs.items()},
        "contenders": {
            label: {env: contender.description for env, contender in by_env.items()}
            for label, by_env in contenders.items()
        },
        "budgets": budgets,
        "seed": int(values["seed"]),
        "discount": discount and float(discount),
    }
    inputs = {f"envs.{label}": env.inputs for label, env in envs.items()} | {
        f"contenders.{label}.{env}.{key}": value
        for label, by_env in contenders.items()
        for env, contender in by_env.items()
        for key, value in contender.inputs.items()
    }
    return Study(envs, contenders, settings, inputs, output, values["workers"], values["scheduler"])


def _read(path: Path) -> Record:
    with reading(path, "Check its path."):
        data = path.read_bytes()
    try:
        stored = tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise SettingError(f"{path} is not in UTF-8, as TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingError(f"{path} is not valid TOML: {error}.") from None
    except (ValueError, RecursionError):
        raise SettingError(
            f"{path} has a number of thousands of digits, or hundreds of nested brackets. Correct it."
        ) from None
    version = stored.pop("version", 1)
    require_count("version", version)
    require_readable(path, version, _VERSION)
    for key in stored:
        require_choice(f"key in {path},", key, _DEFAULTS)
    return stored


def _output(output: Any, sources: Sources) -> Path | None:
    if output is None:
        return None
    if not (is_text(output) and os.fspath(output)):
        raise SettingError(f"output={output!r} is not valid. Give the path of a file, such as results.jsonl.")
    path = sources.path(os.fspath(output))
    if path.suffix.lower() in REPORTS:
        raise SettingError(
            f"The output {path} is for the episodes, in JSON Lines. End it with .jsonl; "
            "for a table or a plot, use --report or Comparison.save."
        )
    return path


def _budgets(given: Any) -> list[Record]:
    """The budgets as dicts, in rising order. An empty dict stands for the planner's default."""
    if given is None:
        return [{}]
    budgets = {_budget(one) for one in listed(given)}
    if not budgets:
        raise SettingError("budgets is empty. Give at least one, or leave it out for the default.")
    ordered = sorted(budgets, key=lambda budget: [getattr(budget, name) or 0 for name in LIMITS])
    kinds = {"simulations": int, "steps": int, "seconds": float}
    return [{name: kinds[name](limit) for name, limit in vars(one).items() if limit} for one in ordered]


def _budget(given: Any) -> Budget:
    if isinstance(given, Budget):
        return given
    if not isinstance(given, Mapping):
        raise SettingError(
            f"The budget {given!r} does not say what it counts. "
            "Write mctsplan.Budget(steps=1000) in Python, or {steps = 1000} in TOML."
        )
    for name in given:
        require_choice("limit of a budget,", name, LIMITS)
    return Budget(**given)
