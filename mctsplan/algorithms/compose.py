"""Making presets: `compose` joins rules and parts, and `preset` gives the result a name and a text form."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any, TypeVar, cast

from mctsplan.algorithms.algorithm import Algorithm, Part
from mctsplan.algorithms.options import GROUPS, OPTIONAL_GROUPS
from mctsplan.algorithms.origin import Origin
from mctsplan.algorithms.parts.backups import Bellman, LocalSearch
from mctsplan.algorithms.parts.games import Enhancements
from mctsplan.algorithms.parts.sequences import EFFORT, SequenceTree
from mctsplan.algorithms.rules import BACKUPS, KINDS, as_rule, is_reference, named_selection, title_of
from mctsplan.errors import SettingError, unknown_name
from mctsplan.search.rules.layout import layout_of
from mctsplan.validation import require_choice, require_count, require_flag, require_number

F = TypeVar("F", bound=Callable[..., Algorithm])

PRESETS: dict[str, Callable[..., Algorithm]] = {}
FINAL_MOVES = ("max", "robust", "max-robust", "secure", "sequence")
_COMMON_OPTIONS = "exploration", "final", "depth", "rollout", "reuse"
_PARTS_OF_BACKUPS = {"bellman": Bellman(), "best": LocalSearch()}


def compose(options: dict[str, Any], children: Part, *parts: Part, **fixed: Any) -> Algorithm:
    """Join these parts with the rules that a preset's options name, and with the parts that those imply.

    It takes the options that all algorithms have, from `options` or else from `fixed`.
    """
    options, parts = fixed | options, tuple(filter(None, parts))
    selection, backup = named_selection(options["selection"]), options.get("backup", "mean")
    effort = options.get("effort", EFFORT)
    fields = {name: options[name] for name in _COMMON_OPTIONS if name in options}
    if isinstance(backup, str):
        require_choice("backup", backup, BACKUPS)
        parts += (_PARTS_OF_BACKUPS[backup],) if backup in _PARTS_OF_BACKUPS else ()
        backup = BACKUPS[backup]
    require_number("effort", effort, 0)
    algorithm = Algorithm(children=children, parts=parts, selection=selection, backup=backup, **fields)
    if algorithm.final == "sequence" and not algorithm.part(SequenceTree):
        parts = SequenceTree(effort=effort), *parts
    if algorithm.rollout.is_informed and algorithm.part(Enhancements) is None:
        parts += (Enhancements(),)
    return replace(algorithm, parts=parts)


def preset(function: F) -> F:
    """List a function that returns an algorithm under its name, and check the arguments of each call."""
    name, signature = function.__name__.replace("_", "-"), inspect.signature(function)

    @wraps(function)
    def checked(*args: Any, **given: Any) -> Algorithm:
        for option in given.keys() - signature.parameters.keys():
            raise unknown_name(f"option of {name}", option, signature.parameters)
        bound = signature.bind(*args, **given)
        bound.apply_defaults()
        references = {
            key: value for key, value in bound.arguments.items() if key in KINDS and is_reference(value)
        }
        for key, value in bound.arguments.items():
            bound.arguments[key] = _argument(key, value, signature.parameters[key].default)
        algorithm = function(*bound.args, **bound.kwargs)
        if algorithm.origin is None:  # otherwise it calls another preset, whose options say more
            algorithm = replace(algorithm, origin=Origin(name, checked, bound.arguments, references))
            _check(algorithm)
        return algorithm

    PRESETS[name] = checked
    return cast(F, checked)


def _argument(option: str, value: Any, default: Any) -> Any:
    if value is default:
        return value
    if option in KINDS and (is_reference(value) or not isinstance(value, str)):
        return as_rule(option, value)
    group = GROUPS.get(option)
    if group and not isinstance(value, group) and (value is not None or group not in OPTIONAL_GROUPS):
        raise SettingError(f"{option}={value!r} is not valid. Give a mctsplan.{group.__name__}(...).")
    return value


def _check(algorithm: Algorithm) -> None:
    require_number("exploration", algorithm.exploration, 0)
    require_flag("reuse", algorithm.reuse)
    if algorithm.final is not None:
        require_choice("final move", algorithm.final, FINAL_MOVES)
    if algorithm.depth is not None:
        require_count("depth", algorithm.depth)
    layout_of(algorithm.selection, algorithm.backup)
    for part in algorithm.all_parts:
        part.check(algorithm)
    for rule in (algorithm.selection, algorithm.backup):
        if rule is not None and "tree" in rule.needs and algorithm.children.merges_paths:
            raise SettingError(
                f"{title_of(rule)} needs a tree, and {algorithm} searches a graph. Use a tree."
            )
    _check_rollout(algorithm)


def _check_rollout(algorithm: Algorithm) -> None:
    rollout, varies = algorithm.rollout, algorithm.part(LocalSearch)
    enhancements = algorithm.part(Enhancements)
    if rollout.habit and (varies or rollout.hold > 1):
        raise SettingError("rollout.habit plays one action. Leave out backup=best and other rollout options.")
    if rollout.count > 1 and (
        varies or (enhancements is not None and enhancements.learns_from_moves(algorithm))
    ):
        raise SettingError(
            "rollout.count averages rollouts, and backup=best, RAVE, history, MAST and replies learn "
            "from each one's moves. Leave out one or the other."
        )
