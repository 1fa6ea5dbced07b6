"""The mark of `auto`, and its options."""

from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any

from mctsplan.algorithms.algorithm import Algorithm, Part
from mctsplan.algorithms.options import Rollout
from mctsplan.algorithms.origin import text_options
from mctsplan.algorithms.parts.backups import LocalSearch
from mctsplan.errors import SettingError


@dataclass(frozen=True)
class Automatic(Part):
    """Stands for the children of an algorithm that is chosen anew for each decision."""

    needs_full_state = False


def given_options(auto: Algorithm) -> dict[str, Any]:
    """Those that are not at their default, and that whatever `auto` chooses must take."""
    defaults = text_options(auto.origin.preset)
    given = {option: value for option, value in auto.origin.options.items() if option != "across_episodes"}
    return {option: value for option, value in given.items() if value != defaults.get(option, Rollout())}


def takes_options(candidate: Algorithm, given: dict[str, Any]) -> bool:
    """`auto` passes over a search without a tree if the user gave an option that only a tree has."""
    return given.keys() <= candidate.origin.options.keys()


@lru_cache(maxsize=1024)
def with_given_options(chosen: Algorithm, auto: Algorithm) -> Algorithm:
    """What `auto` chose, changed by the options that the user gave to `auto`."""
    changes = given_options(auto)
    if "rollout" in changes:
        parts = {
            part: value for part, value in asdict(auto.rollout).items() if value != getattr(Rollout, part)
        }
        changes["rollout"] = replace(chosen.rollout, **parts)
    if chosen.origin.options.get("halving") and changes.keys() & {"selection", "exploration"}:
        changes["halving"] = False  # or they would not hold at the root
    if not chosen.reuse:
        changes.pop("reuse", None)
    if "across_episodes" in chosen.origin.options:
        changes["across_episodes"] = auto.origin.options["across_episodes"]
    try:
        if auto.rollout.steps is not None and chosen.part(LocalSearch):
            raise SettingError("Its sequences are played to their end: give depth in place of rollout.steps.")
        changed = chosen.with_options(**changes) if changes else chosen
    except SettingError as error:
        raise SettingError(f"For this problem {auto} chose {chosen}. {error} Or name an algorithm.") from None
    return replace(changed, origin=replace(changed.origin, references=auto.origin.references))
