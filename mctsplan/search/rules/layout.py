"""Which fields and statistics the rules of one search can use."""

import keyword
from collections import ChainMap
from collections.abc import Mapping
from numbers import Real
from typing import NamedTuple

from mctsplan.errors import SettingError
from mctsplan.search.rules.interface import Edge, Node, Rule


class Fields(NamedTuple):
    """The attributes of a node or of an edge."""

    kind: str
    given: tuple[str, ...]
    statistics: tuple[str, ...]
    initial: tuple[float, ...]

    def explain_missing(self, name: str) -> str:
        if self.kind == "edge" and name == "prior":
            return "edge.prior is kept only for a selection rule with scores_untried = True. Declare that."
        return (
            f"{self.kind}.{name} does not exist. Use one of {', '.join(self.given + self.statistics)}, "
            f'or declare it: {self.kind}_statistics = {{"{name}": 0.0}}.'
        )

    def explain_read_only(self, name: str) -> str:
        return f"{self.kind}.{name} is assigned, but a rule may change only the statistics that it declares."


class Layout(NamedTuple):
    node: Fields
    edge: Fields


def layout_of(*rules: Rule | None) -> Layout:
    present = [rule for rule in rules if rule is not None]
    has_prior = any(getattr(rule, "scores_untried", False) for rule in present)
    node = _fields("node", tuple(Node.__annotations__), present)
    edge = _fields("edge", tuple(Edge.__annotations__), present)
    return Layout(
        node, edge._replace(given=tuple(name for name in edge.given if name != "prior" or has_prior))
    )


def _fields(kind: str, given: tuple[str, ...], rules: list[Rule]) -> Fields:
    statistics: dict[str, float] = {}
    for rule in rules:
        declared, title = getattr(rule, f"{kind}_statistics"), f"{type(rule).__name__}.{kind}_statistics"
        if not isinstance(declared, Mapping) or not all(isinstance(one, Real) for one in declared.values()):
            raise SettingError(
                f'{title} is {declared!r}. Give each name with its initial number, as in {{"wins": 0.0}}.'
            )
        inherited = (vars(base).get(f"{kind}_statistics", {}) for base in type(rule).__mro__)
        for name, initial in ChainMap(dict(declared), *inherited).items():
            is_name = isinstance(name, str) and name.isidentifier() and not keyword.iskeyword(name)
            if not is_name or name.startswith("_") or name in given:
                raise SettingError(
                    f"{title} has the name {name!r}. Choose a name for an attribute that does not start with "
                    f"an underscore, and none of {', '.join(given)}."
                )
            if repr(statistics.setdefault(name, float(initial))) != repr(float(initial)):  # it may be NaN
                raise SettingError(
                    f"{title} starts {name} at {initial}, and the selection rule at {statistics[name]}. "
                    "Give both the same initial value, or different names."
                )
    return Fields(kind, given, tuple(statistics), tuple(statistics.values()))
