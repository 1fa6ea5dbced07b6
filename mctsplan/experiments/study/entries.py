"""The environments and contenders of a comparison, from the forms in which they may be given."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from mctsplan.adapters.gymnasium.inspection import env_name
from mctsplan.adapters.gymnasium.registry import full_id, make_env
from mctsplan.adapters.sb3 import is_sb3_model
from mctsplan.algorithms.algorithm import Algorithm
from mctsplan.errors import SettingError
from mctsplan.experiments.fingerprints import describe
from mctsplan.experiments.makers import env_maker
from mctsplan.experiments.results.records import Record
from mctsplan.experiments.study.policies import Policy, as_agent, owner_of_predict
from mctsplan.experiments.study.sources import Sources, is_text, names_a_maker, short_name
from mctsplan.planner import Planner
from mctsplan.validation import require_choice, require_count

_ENV_KEYS = ("id", "make", "args", "label", "episodes", "max_steps")
_PLANNER_KEYS = [
    name for name in inspect.signature(Planner).parameters if name not in ("problem", "budget", "seed")
]
_POLICY_KEYS = ("label", "envs", "policy", "normalizer")
_CONTENDER_KEYS = (*_POLICY_KEYS, *_PLANNER_KEYS)
_FROM_AGENTS = ("evaluator", "leaf_value", "rollout_policy")
_FUNCTIONS = (*_FROM_AGENTS, "propose_action", "clone", "restore", "mask", "belief")


@dataclass(frozen=True)
class Environment:
    """One environment of a comparison: how to make it, and its description for the results file."""

    make: Callable[[], Any]
    max_steps: int | None
    file_name: str
    """What `{env}` stands for."""
    description: Record
    inputs: Any
    """The id or the maker, and its arguments."""


@dataclass(frozen=True)
class Contender:
    """One contender in one environment: a policy, or else the arguments of a planner."""

    policy: Policy | None
    arguments: dict[str, Any]
    checks: list[Callable[[Any, Any], None]]
    """Each raises unless a trained model was made for these spaces of observations and actions."""
    description: Record
    inputs: Record
    """The objects that `description` describes."""


def listed(value: Any) -> list[Any]:
    """One value may stand for a list of one."""
    is_many = isinstance(value, Iterable) and not (isinstance(value, str | Mapping) or callable(value))
    return list(value) if is_many else [value]


def environments_of(
    given: Any, defaults: Record, overrides: Record, sources: Sources
) -> dict[str, Environment]:
    """An entry's own `episodes` and `max_steps` replace `defaults`, and `overrides` replace both."""
    found = {}
    for entry in _entries("envs", given, ("id", "make"), _env_entry):
        for key in entry:
            require_choice("key of an environment,", key, _ENV_KEYS)
        counts = {name: entry.get(name, count) for name, count in defaults.items()} | overrides
        for name, count in counts.items():
            if count is not None:
                require_count(name, count)
        make, name, description, source = _maker(entry, sources)
        shown = ", ".join(f"{key}={value}" for key, value in description["args"].items())
        label = _label(entry, f"{name} ({shown})" if 0 < len(shown) <= 40 else name)
        if label in found:
            raise SettingError(f"Two environments are labelled {label!r}. Give each a label of its own.")
        file_name = entry.get("label", name.rpartition(":")[2]).replace("/", "-")
        inputs = source, sorted(entry.get("args", {}).items())
        found[label] = Environment(
            make, counts["max_steps"], file_name, description | describe(counts), inputs
        )
    return found


def contenders_of(
    given: Any, envs: dict[str, Environment], sources: Sources
) -> dict[str, dict[str, Contender]]:
    """By label, and then by environment."""
    found: dict[str, dict[str, Contender]] = {}
    entry_keys = ("algorithm", "policy", *_FROM_AGENTS)
    for entry in _entries("contenders", given, entry_keys, partial(_contender_entry, sources)):
        for key in entry:
            require_choice("key of a contender,", key, _CONTENDER_KEYS)
        if "policy" not in entry:
            entry["algorithm"] = sources.algorithm(entry.get("algorithm", "auto"))
        label = _label(entry, _contender_name(entry))
        for env in listed(entry.get("envs") or list(envs)):
            require_choice(f"environment of {label}", env, envs)
            if env in found.setdefault(label, {}):
                raise SettingError(
                    f"Two contenders in {env} are labelled {label!r}. Give each its own label."
                )
            found[label][env] = _contender(entry, envs[env].file_name, sources)
    for env in envs:
        if not any(env in by_env for by_env in found.values()):
            raise SettingError(f"No contender plays in {env}. Add it to the envs of one, or leave it out.")
    return found


def _entries(
    name: str, given: Any, entry_keys: Collection[str], expand: Callable[[Any], Record]
) -> list[Record]:
    """Return a list of entries.

    A mapping is one entry if it has an `entry_keys` key; else its keys are labels.
    """

    def entry_of(value: Any) -> Record:
        entry = value if isinstance(value, Mapping) else expand(value)
        return {key: item for key, item in entry.items() if item is not None}

    if isinstance(given, Mapping) and not _is_entry(given, entry_keys):
        entries = [{"label": label} | entry_of(value) for label, value in given.items()]
    else:
        entries = [entry_of(value) for value in listed(given)]
    if not entries:
        raise SettingError(f"{name} is empty. Give at least one.")
    return entries


def _is_entry(given: Mapping[Any, Any], entry_keys: Collection[str]) -> bool:
    return any(key in entry_keys for key in given) and all(
        key in (*_ENV_KEYS, *_CONTENDER_KEYS) for key in given
    )


def _label(entry: Record, default: str) -> str:
    label = entry.get("label", default)
    if not (isinstance(label, str) and label.strip() and min(label) >= " "):
        raise SettingError(f"label={label!r} is not valid. Give one line of text.")
    return label


def _env_entry(value: Any) -> Record:
    return {"id" if isinstance(value, str) else "make": value}


def _maker(entry: Record, sources: Sources) -> tuple[Callable[[], Any], str, Record, Any]:
    """Return the function that makes the environment, its name, its description, and what to fingerprint."""
    args = entry.get("args", {})
    if not (isinstance(args, Mapping) and all(isinstance(key, str) for key in args)):
        raise SettingError(f"args={args!r} is not valid. Give the constructor's arguments by name.")
    if ("id" in entry) == ("make" in entry) or not isinstance(entry.get("id", ""), str):
        raise SettingError(f"The environment {entry} is not valid. Give either its id, as text, or make.")
    given = entry["id" if "id" in entry else "make"]
    if "id" in entry and not names_a_maker(given):
        return partial(make_env, given, **args), given, {"id": given, "args": describe(args)}, full_id(given)
    if not callable(given) and not is_text(given):
        raise SettingError(
            f"{given!r} is neither an environment's id nor a function. "
            "Episodes need environments of their own, so give a function that makes one: lambda: MyEnv()."
        )
    (function, description), name = sources.load(given), short_name(given)
    if not callable(function):
        raise SettingError(f"{given} is not a class or a function. Name one that makes an environment.")
    make = env_maker(name, function, args)
    if name == "lambda" and "label" not in entry:
        with closing(make()) as env:
            name = env_name(env)
    return make, name, {"make": description, "args": describe(args)}, function


def _contender_entry(sources: Sources, value: Any) -> Record:
    """Tell whether a contender that is given without a key is an algorithm or a policy."""
    if isinstance(value, str):
        return {"policy" if _names_a_policy(value, sources) else "algorithm": value}
    algorithm = _algorithm_from(value)
    return {"policy": value} if algorithm is None else {"algorithm": algorithm}


def _names_a_policy(text: str, sources: Sources) -> bool:
    """`file.py:name` may name either, so the object decides. `uct:selection=file.py:Name` is no path."""
    if text.endswith(".zip") or "{env}" in text:
        return True
    location = text if text.endswith(".py") else text.rpartition(":")[0]
    if not location.endswith(".py") or (":" in location and not sources.path(location).is_file()):
        return False
    sources.load(text)  # a fault in the file is reported as it is
    try:
        sources.algorithm(text)
    except Exception:  # a policy fails without its observation, or returns no algorithm
        return True
    return False


def _algorithm_from(value: Any) -> Algorithm | None:
    """The algorithm that the value is, or that it returns when called without arguments, as a preset does."""
    if inspect.isfunction(value) or isinstance(value, partial):
        with suppress(Exception):  # a policy fails without its observation
            inspect.signature(value).bind()
            value = value()
    return value if isinstance(value, Algorithm) else None


def _contender_name(entry: Record) -> str:
    if "policy" in entry:
        return short_name(entry["policy"])
    guides = dict.fromkeys(short_name(entry[key]) for key in _FROM_AGENTS if key in entry)
    return " + ".join([str(entry["algorithm"]), *guides])


def _contender(entry: Record, env: str, sources: Sources) -> Contender:
    given: Record = {}
    description: Record = {}
    for key in ("policy", *_PLANNER_KEYS):
        if key in entry and key != "algorithm":
            is_loaded = key == "policy" or key in _FUNCTIONS
            given[key], description[key] = (
                sources.load(entry[key], env) if is_loaded else (entry[key], describe(entry[key]))
            )
    normalizer = None
    if "normalizer" in entry:
        if not any(is_sb3_model(owner_of_predict(value)) for value in given.values()):
            raise SettingError(
                "normalizer is the VecNormalize of a Stable-Baselines3 model, or its file, and this "
                "contender has no such model. Leave it out."
            )
        normalizer, description["normalizer"] = sources.normalizer(entry["normalizer"], env)
    inputs = {key: owner_of_predict(value) if key == "policy" else value for key, value in given.items()}
    if normalizer is not None:
        inputs["normalizer"] = normalizer
    if "policy" not in entry:
        # Its text does not show the code of a user's rule, so the object is fingerprinted too.
        algorithm = inputs["algorithm"] = entry["algorithm"]
        arguments, checks = _planner_arguments({"algorithm": algorithm} | given, normalizer)
        return Contender(None, arguments, checks, {"algorithm": str(algorithm)} | description, inputs)
    if extra := [key for key in entry if key not in _POLICY_KEYS]:
        raise SettingError(
            f"A policy does not search, so it takes no {extra[0]}. "
            "To guide a search, give the model as evaluator."
        )
    policy = Policy(given["policy"], normalizer)
    return Contender(policy, {}, policy.checks, description, inputs)


def _planner_arguments(given: Record, normalizer: Any) -> tuple[Record, list[Callable[[Any, Any], None]]]:
    """Convert trained models to the forms that a planner takes, and collect their checks."""
    arguments, checks = dict(given), []
    for key in _FROM_AGENTS:
        if agent := as_agent(given.get(key), normalizer):
            arguments[key] = getattr(agent, key)
            checks.append(agent._guide.require_spaces)
    if not callable(arguments.get("belief", callable)):
        raise SettingError(
            "Each episode needs a belief of its own. Give belief a function of the environment."
        )
    return arguments, checks
