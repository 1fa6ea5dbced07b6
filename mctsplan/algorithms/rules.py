"""The rules that options can name, and the traits that a rule can ask for."""

from typing import Any

from mctsplan.algorithms.algorithm import Algorithm, require_all
from mctsplan.errors import SettingError, unknown_name
from mctsplan.loading import load_object
from mctsplan.model.adapter import Traits
from mctsplan.search.backup.simple import BestBackup, MaxBackup, MeanBackup
from mctsplan.search.rules.interface import Backup, Rule, Selection, defines
from mctsplan.search.rules.layout import layout_of
from mctsplan.search.selection.puct import Puct
from mctsplan.search.selection.ucb import Even, SpMcts, Ucb1, Ucb1Tuned
from mctsplan.validation import require_choice

SELECTIONS = {"even": Even(), "ucb1": Ucb1(), "ucb1-tuned": Ucb1Tuned(), "sp-mcts": SpMcts(), "puct": Puct()}
BACKUPS = {"mean": MeanBackup(), "bellman": None, "best": BestBackup(), "max": MaxBackup()}
"""Bellman backups learn a model of the problem, and so are an extension and not a rule."""
KINDS: dict[str, type[Rule]] = {"selection": Selection, "backup": Backup}
_NAMES: dict[type, str] = {type(rule): name for name, rule in (SELECTIONS | BACKUPS).items()}
_METHODS = {Selection: ("score", "prepare", "update"), Backup: ("edge_value", "node_value")}
_NEEDS = "single_player", "deterministic", "listed_actions", "fully_observed", "prior", "tree"


def is_reference(value: Any) -> bool:
    return isinstance(value, str) and (":" in value or value.endswith(".py"))


def as_rule(option: str, given: Any) -> Rule:
    """Accept a rule, its class, or the `file.py:Name` of either."""
    kind = KINDS[option]
    if is_reference(given) and "=" in given.rpartition(":")[2]:
        raise SettingError(
            f"{option}={given} passes an argument to the rule, which an option cannot. Write a function in "
            "that file that returns the whole algorithm, and give it as file.py:name:argument=value."
        )
    rule = load_object(given, "class") if is_reference(given) else given
    if isinstance(rule, type) and issubclass(rule, kind):
        try:
            rule = rule()
        except TypeError as error:
            raise SettingError(f"{option}={given} needs arguments ({error}). Give them defaults.") from None
    if not isinstance(rule, kind):
        names = ", ".join(SELECTIONS if kind is Selection else BACKUPS)
        raise SettingError(
            f"{option}={given!r} is not valid. Give a mctsplan.{kind.__name__}, or one of {names}."
        )
    title = type(rule).__name__
    if kind is Selection and not defines(rule, "score"):
        raise SettingError(f"{title} has no score. Add the method score(self, node, edge, rng).")
    if kind is Backup and not (
        isinstance(rule, MeanBackup) or any(defines(rule, name) for name in _METHODS[Backup])
    ):
        raise SettingError(f"{title} has neither edge_value nor node_value. Define one, or use backup=mean.")
    for base, methods in _METHODS.items():
        for method in (method for method in methods if hasattr(rule, method) and not isinstance(rule, base)):
            raise SettingError(
                f"{title}.{method} would never be called: it is a method of mctsplan.{base.__name__}. "
                "Move it to such a rule, or derive from both and give the rule for both options."
            )
    if not isinstance(rule.needs, tuple | list | set):
        raise SettingError(
            f'{title}.needs is {rule.needs!r}. Give a tuple of names, as in ("deterministic",).'
        )
    for need in set(rule.needs) - set(_NEEDS):
        raise unknown_name(f"need of {title}", need, _NEEDS)
    layout_of(rule)
    return rule


def named_selection(given: Selection | str | None) -> Selection | None:
    if isinstance(given, str):
        require_choice("selection", given, SELECTIONS)
        return SELECTIONS[given]
    return given


def title_of(rule: Rule) -> str:
    """As an option: `backup=max`."""
    option = "selection" if isinstance(rule, Selection) else "backup"
    return f"{option}={_NAMES.get(type(rule), type(rule).__name__)}"


def require_traits(algorithm: Algorithm, traits: Traits) -> None:
    name, players = traits.name, traits.players
    for rule in (algorithm.selection, algorithm.backup):
        values_nodes = rule is algorithm.backup and defines(rule, "node_value")
        if rule is None or not (rule.needs or values_nodes):
            continue
        needs = trait_needs(traits, *rule.needs)
        if values_nodes:  # one number must give every player's value
            wording = (
                f"a single player or a zero-sum game of two, and {name} has {players} and declares no stake"
            )
            needs[wording] = players == 1 or (players == 2 and traits.stake)
        require_all(title_of(rule), needs, "Leave it out.")


def trait_needs(traits: Traits, *names: str) -> dict[str, Any]:
    """For `require_all`: the wording of each of these needs, and whether the problem meets it."""
    name, actions = traits.name, traits.actions
    meanings = {
        "single_player": (f"a single player, and {name} has {traits.players}", traits.players == 1),
        "deterministic": (f"a deterministic problem, and {name} has chance", traits.deterministic),
        "fully_observed": (f"a fully observed state, and that of {name} is hidden", not traits.hidden),
        "prior": (f"a prior, and {name} has none", traits.has_prior),
    }
    if "listed_actions" in names:  # a space is slow to print
        wording = f"discrete actions that can be listed, and those of {name} are {actions.space}"
        meanings["listed_actions"] = wording, actions.count > 0
    return dict(meanings[need] for need in names if need in meanings)
