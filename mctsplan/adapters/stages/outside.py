"""The state that an environment's code keeps outside the object, where no copy protects it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from mctsplan.adapters.reading.reach import Reach, Variable, is_environment
from mctsplan.adapters.reading.syntax import consulted_names, written_names
from mctsplan.adapters.state.anatomy import Kind, attributes, kind_of, walk
from mctsplan.adapters.state.digests import Outline, labels_of, seal
from mctsplan.adapters.state.snapshots import Snapshot
from mctsplan.notices import notify


def save_outside(reach: Reach, layers: list[Any]) -> Callable[[], None]:
    """A function that undoes what the code in reach has since written outside `layers`."""
    written, skip = written_names(reach.functions), set(map(id, layers))
    saved = [(variable, variable.read()) for variable in reach.outside if variable.name in written]
    contents = Snapshot([value for _, value in saved], skip)
    spaces = save_spaces((variable.read() for variable in reach.outside), skip)

    def restore() -> None:
        contents.restore()
        spaces.restore()
        _rebind(saved)

    return restore


def save_spaces(roots: Iterable[Any], skip: Iterable[int] = ()) -> Snapshot:
    """Seeding a space gives it another generator, which no rewind takes back."""
    snapshot = Snapshot(())
    for part in walk(roots, set(skip)):
        if kind_of(part) is Kind.SPACE:
            snapshot.add_shell(part)
    return snapshot


def _rebind(saved: list[tuple[Variable, Any]]) -> None:
    for variable, value in saved:
        if variable.read() is not value:
            variable.write(value)


class SharedState:
    """The variables outside `layers` that the code in reach may both change and depend on.

    A tally or a log, on which nothing depends, is not among them: it goes on counting simulations.
    """

    def __init__(self, reach: Reach, layers: list[Any], name: str) -> None:
        self._name, self._layers = name, labels_of(layers)
        written, consulted = written_names(reach.functions), consulted_names(reach.functions)
        self._variables = [
            variable
            for variable in {(id(one.owner), one.name): one for one in reach.outside}.values()
            if variable.name in consulted and self._may_change(variable, written)
        ]
        self.warns = False
        """Whether to tell the user of a change."""

    def _may_change(self, variable: Variable, written: set[str]) -> bool:
        objects = (part for part in walk([variable.read()], self._layers) if kind_of(part) is Kind.OBJECT)
        return variable.name in written or any(
            is_environment(part) or not written.isdisjoint(attributes(part)) for part in objects
        )

    def _digest(self, value: Any) -> int:
        return seal(Outline(self._layers).of(value))

    def _is_native(self, value: Any) -> bool:
        """Putting back only the part that Python sees could leave it broken."""
        return any(kind_of(part) is Kind.OPAQUE for part in walk([value], self._layers))

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Put the variables back afterwards."""
        found = [(variable, variable.read()) for variable in self._variables]
        saved = [(variable, value) for variable, value in found if not self._is_native(value)]
        contents = Snapshot([value for _, value in saved], self._layers, generators=True)
        before = [(variable, self._digest(value)) for variable, value in saved if self.warns]
        try:
            yield
            changed = [variable.name for variable, at in before if self._digest(variable.read()) != at]
        finally:
            contents.restore()
            _rebind(saved)
        for name in changed:
            notify(
                f"Steps of {self._name} change `{name}`, which its copies share. It is put back after each "
                "search, but one simulation may mislead the next. Keep it in the instance, or use "
                "functools.cache if it is a cache."
            )
