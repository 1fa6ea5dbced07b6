"""An algorithm is a selection rule, a backup rule, a way to tell children apart, and further parts."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeVar

from mctsplan.algorithms.options import Rollout
from mctsplan.algorithms.origin import Origin
from mctsplan.errors import ProblemError
from mctsplan.model.adapter import Traits
from mctsplan.search.rules.interface import Backup, Selection
from mctsplan.search.setup import Setup

P = TypeVar("P", bound="Part")


class Part:
    """One ingredient of an algorithm. It declares what it works with, and adds itself to a `Setup`."""

    needs_full_state: ClassVar[bool] = True
    needs_exact_children: ClassVar[bool] = False
    """It cannot work where outcomes are widened."""
    can_solve: ClassVar[bool] = False

    def check(self, algorithm: "Algorithm") -> None:
        """Raise a `SettingError` if its options are not valid, or conflict with the other parts."""

    def require(self, algorithm: "Algorithm", traits: Traits, who: object) -> None:
        """Raise a `ProblemError` if the problem lacks a trait. Messages call the algorithm `who`."""

    def configure(self, setup: Setup, algorithm: "Algorithm", traits: Traits) -> None:
        """Change the settings, and add its extensions."""

    @property
    def can_share_tree(self) -> bool:
        """Whether it changes the tree only under the lock of one node."""
        return False

    @property
    def merges_paths(self) -> bool:
        """Whether it makes the tree a graph."""
        return False


def require_all(who: object, needs: dict[str, Any], remedy: str = "") -> None:
    """Raise for the first need whose value is false."""
    for need in (need for need, is_met in needs.items() if not is_met):
        raise ProblemError(f"{who} needs {need}.{remedy and ' '}{remedy}")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Algorithm:
    """A way to search. Presets such as `uct()` make one; `str()` gives its text form."""

    children: Part
    parts: tuple[Part, ...] = ()
    selection: Selection | None = None
    backup: Backup | None = None
    rollout: Rollout = Rollout()  # noqa: RUF009
    exploration: float = 0.0
    final: str | None = None
    depth: int | None = None
    reuse: bool = True
    origin: Any = None
    label: str | None = None

    @property
    def name(self) -> str:
        """That of its preset."""
        return self.origin.name

    @property
    def all_parts(self) -> tuple[Part, ...]:
        return self.children, *self.parts

    def part(self, kind: type[P]) -> P | None:
        return next((part for part in self.all_parts if isinstance(part, kind)), None)

    def with_options(self, **changes: Any) -> "Algorithm":
        """What its preset gives if these arguments are changed."""
        origin: Origin = self.origin
        changed = origin.preset(**{**origin.options, **changes})
        references = {option: text for option, text in origin.references.items() if option not in changes}
        return replace(changed, origin=replace(changed.origin, references=references))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Algorithm) and (self.origin, self.parts) == (other.origin, other.parts)

    def __hash__(self) -> int:
        return hash(self.origin)

    def __repr__(self) -> str:
        return self.label or str(self.origin)
