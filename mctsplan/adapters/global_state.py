"""The state that a problem's code keeps outside the object, where no copy protects it."""

import io
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from mctsplan.adapters.code_analysis.reach import Reach, Variable, is_environment
from mctsplan.adapters.code_analysis.syntax import tree_of, written_names
from mctsplan.adapters.python_state.copying import Copier, UncopyableError
from mctsplan.adapters.python_state.digests import Outline, hash_outline, labels_of, table_digest
from mctsplan.adapters.python_state.generator_paths import generators_in
from mctsplan.adapters.python_state.introspection import SCALARS, Kind, attributes, kind_of, walk
from mctsplan.adapters.python_state.random_streams import RandomStreams
from mctsplan.adapters.python_state.snapshots import Snapshot
from mctsplan.adapters.python_state.tables import is_large_table
from mctsplan.errors import SnapshotError
from mctsplan.side_effects import MutedStream, refusal

_SENDING = {"write", "writerow", "writerows", "commit", "send", "sendall"}


def save_spaces(roots: Iterable[Any], skip: Iterable[int] = ()) -> Snapshot:
    """Snapshot the spaces in `roots`. Seeding one replaces its generator, which other snapshots miss."""
    snapshot = Snapshot(())
    for part in walk(roots, set(skip)):
        if kind_of(part) is Kind.SPACE:
            snapshot.add_shell(part)
    return snapshot


@contextmanager
def resets_undone(reach: Reach, layers: list[Any], name: str, streams: RandomStreams) -> Iterator[None]:
    """Afterwards, undo what resets have done outside `layers`. Meanwhile, outside generators are reseeded."""
    with GlobalState(reach, layers, name).kept(), streams.lending(reach.generators()):
        yield


def refuse_open_outputs(
    name: str, held: dict[str, Any], methods: Collection[str], skip: Collection[int]
) -> None:
    """Refuse a file or a connection that is already open, since no audit event shows a write to it.

    Other objects than files count if they have one of `methods`.
    """
    for holder, value in held.items():
        for part in walk([value], skip):
            if kind_of(part) is not Kind.OPAQUE or isinstance(part, io.StringIO | io.BytesIO | MutedStream):
                continue
            is_file = isinstance(part, io.IOBase) and not part.closed and part.writable()
            if is_file or any(hasattr(type(part), method) for method in methods):
                raise refusal(name, f"may write to `{holder}`, which holds an open {type(part).__name__}")


class GlobalState:
    """The global variables, class attributes and closures in reach of a problem's code.

    All are put back after a search. Those that simulations change are state like any other: `save`, `load`
    and `outline` cover them. The source suggests which they are, and each search checks the rest.
    """

    def __init__(
        self, reach: Reach, layers: list[Any], name: str, *, leaving: Collection[Variable] = ()
    ) -> None:
        """`leaving` holds the variables that something else restores, such as the user's clone."""
        self._name, self._layers = name, labels_of(layers)
        left, written = set(map(_place, leaving)), written_names(reach.functions)
        found = {_place(one): one for one in reach.outside if _place(one) not in left}.values()
        refuse_open_outputs(
            name, {one.name: one.read() for one in found}, reach.names & _SENDING, self._layers
        )
        shown = written_names(function for function in reach.functions if tree_of(function.__code__))
        self._changing = [
            variable
            for variable in found
            if self._may_change(variable, shown if self._is_native(variable.read()) else written)
        ]
        changing = set(map(_place, self._changing))
        self._constant = [one for one in found if _place(one) not in changing]
        self._opaque = {_place(one) for one in self._constant if self._is_native(one.read())}
        """Native objects that are taken for constants. Only their replacement shows."""
        self._contents: dict[Any, tuple[Any, int, Snapshot]] = {}
        self._caches, self._rewinds = reach.caches(), False
        self.changed: list[str] = []
        """The variables that the last search left changed, before they were put back."""
        self.has_grown = False
        """Whether one of those had been taken for a constant, so that the search is void."""
        self.new_generator: str | None = None
        """Where the last search left a generator that had not been there."""

    def _may_change(self, variable: Variable, written: set[str]) -> bool:
        def is_changeable(part: Any) -> bool:
            if kind_of(part) is Kind.OBJECT:
                return is_environment(part) or not written.isdisjoint(attributes(part))
            return kind_of(part) is Kind.OPAQUE and hasattr(part, "__next__") and not hasattr(part, "read")

        value = variable.read()
        if is_large_table(value) and not self._is_native(value):  # slow to rewind; `kept` sees a change
            return False
        is_descriptor = hasattr(type(value), "__get__")
        return (variable.name in written and not is_descriptor) or any(
            map(is_changeable, walk([value], self._layers))
        )

    def _is_native(self, value: Any) -> bool:
        """Whether part of it is out of Python's reach, so that it cannot be put back in place."""
        return type(value) not in SCALARS and any(
            kind_of(part) is Kind.OPAQUE for part in walk([value], self._layers)
        )

    def _digest(self, variable: Variable) -> int:
        value = variable.read()
        return id(value) if _place(variable) in self._opaque else table_digest(value, self._layers)

    def _copy(self, variable: Variable, value: Any) -> Any:
        copier = Copier(lambda generator: generator)
        copier.share(part for part in walk([value]) if id(part) in self._layers)
        try:
            return copier.copy(value)
        except UncopyableError as error:
            raise SnapshotError(
                f"Steps of {self._name} may change `{variable.name}`, which lies outside it and cannot be "
                f"copied ({error}). Keep it out of step(), or pass clone= and restore= that cover it."
            ) from None

    def save(self) -> Any:
        if not self._changing:
            return None
        values = [(variable, variable.read()) for variable in self._changing]
        native = [(one, self._copy(one, value)) for one, value in values if self._is_native(value)]
        plain = [(one, value) for one, value in values if not self._is_native(value)]
        return plain, Snapshot([value for _, value in plain], self._layers), native

    def load(self, saved: Any) -> None:
        """Return to a saved state. It does nothing outside `kept`, or if other threads are running."""
        if saved and self._rewinds:
            plain, contents, native = saved
            contents.restore()
            _rebind([*plain, *((variable, self._copy(variable, value)) for variable, value in native)])

    @property
    def variables(self) -> list[Variable]:
        """Those that simulations may change. The list only grows, so an index into it stays valid."""
        return self._changing

    def outline(self, labels: dict[int, Any] | None = None) -> list[Any]:
        return self._changing and Outline(self._layers | (labels or {})).of_all(
            variable.read() for variable in self._changing
        )

    def rules(self) -> int:
        """A digest of all the variables. Once it changes, older snapshots would restore outdated objects."""
        return hash_outline([self._digest(variable) for variable in (*self._changing, *self._constant)])

    def _remember(self, variable: Variable) -> tuple[Any, int, Snapshot]:
        value, known = variable.read(), self._contents.get(_place(variable))
        digest = self._digest(variable)
        if known is None or known[0] is not value or known[1] != digest:
            contents = Snapshot([] if self._is_native(value) else [value], self._layers)
            known = self._contents[_place(variable)] = value, digest, contents
        return known

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Put the variables back afterwards, and note which of them have changed."""
        variables, changing_count = [*self._changing, *self._constant], len(self._changing)
        before = [self._remember(variable) for variable in variables]
        spaces = save_spaces((value for value, _, _ in before), self._layers)
        generators = [self._generators_in(value) for value, _, _ in before[:changing_count]]
        cached = [(cache, len(generators_in([cache]))) for cache in self._caches]
        threaded, changed = _is_threaded(), []
        try:
            self.new_generator = None
            for variable in self._changing:
                if self._is_native(variable.read()):
                    variable.write(self._copy(variable, variable.read()))
            self._rewinds = not threaded
            yield
        finally:
            self._rewinds = False
            for variable, known in zip(variables, generators, strict=False):
                if self._generators_in(variable.read()) - known:
                    self.new_generator = variable.name
            for cache, count in cached:
                if len(generators_in([cache])) > count:
                    self.new_generator = cache.__name__
                    if count == 0:
                        cache.cache_clear()
            spaces.restore()
            for index, (variable, (value, digest, contents)) in enumerate(
                zip(variables, before, strict=True)
            ):
                differs, is_ours = self._digest(variable) != digest, index < changing_count or not threaded
                if differs and (is_ours or type(value) not in SCALARS):
                    changed.append(variable)
                if differs and is_ours:
                    contents.restore()
                if is_ours:
                    _rebind([(variable, value)])
        self._learn(changed, threaded)

    def _generators_in(self, value: Any) -> set[int]:
        return {id(part) for part in walk([value], self._layers) if kind_of(part) is Kind.GENERATOR}

    def require_no_new_generator(self) -> None:
        if self.new_generator:
            raise SnapshotError(
                f"A step of {self._name} makes a generator and keeps it in `{self.new_generator}`, so the "
                "search would see its future. Make it before the first decision, or draw from self.np_random."
            )

    def _learn(self, changed: list[Variable], threaded: bool) -> None:
        self.changed, places = [variable.name for variable in changed], set(map(_place, changed))
        if changed and threaded:
            raise self.refusal("other threads may be using it meanwhile")
        found = [variable for variable in self._constant if _place(variable) in places]
        self._constant = [variable for variable in self._constant if _place(variable) not in places]
        self._opaque -= places
        self._changing, self.has_grown = [*self._changing, *found], bool(found)

    def refusal(self, reason: str) -> SnapshotError:
        return SnapshotError(
            f"Steps of {self._name} change `{self.changed[0]}`, a global variable, class attribute or "
            f"closure, and {reason}. Keep it with the rest of the state, or use functools.cache if it "
            "is a cache."
        )


def _is_threaded() -> bool:
    """Daemon threads are left out: a notebook always has some, and they run none of the user's code."""
    return any(not one.daemon and one is not threading.current_thread() for one in threading.enumerate())


def _place(variable: Variable) -> tuple[int, str]:
    return id(variable.owner), variable.name


def _rebind(saved: list[tuple[Variable, Any]]) -> None:
    for variable, value in saved:
        if variable.read() is not value:
            variable.write(value)
