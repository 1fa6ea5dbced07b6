"""Refusing a model that, run as Python, changes itself or draws from another generator than its `rng`."""

import copy
import inspect
import sys
import threading
import traceback
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from mctsplan.errors import ProblemError
from mctsplan.model import generators
from mctsplan.model.guards.contents import CODE, Digester, generators_in, own_attributes, snapshot
from mctsplan.model.guards.entropy import no_entropy
from mctsplan.model.guards.reach import MethodReach, has_code, is_known, reach_of, values_named_by
from mctsplan.native.random import ONLY_RNG
from mctsplan.native.tracing import Place, located

_MOST_PLACES = 4
_SHARED = (*generators.GLOBAL_GENERATORS, generators.NUMBA)
_KEEP_IN_STATE = "Keep it in the state. For a cache, use functools.cache or functools.cached_property."


class Guard:
    """Watches a model's attributes and the generators that its code can reach, and undoes changes."""

    def __init__(self, model: Any, is_alone: bool = False) -> None:
        """`is_alone` says that no code of the user's runs during a search but the model's own."""
        self._model, self._name, self._is_alone = model, type(model).__name__, is_alone
        self._digest, self._reach = Digester(model), reach_of(model)
        self._digests: dict[str, int] = {}
        self._saved: dict[str, tuple[Any, Any, list[Callable[[], Any]]]] = {}
        self._globals: list[int] = []
        self._own: set[str] = set()

    def has_changed(self) -> bool:
        """Whether the attributes, or the globals that the methods name, differ from the last time."""
        before = self._digests, self._globals
        if self._digest_globals() != self._globals:
            self._reach = reach_of(self._model)
            self._globals = self._digest_globals()
        self._digests = self._digest_attributes()
        return before != (self._digests, self._globals)

    @contextmanager
    def watching(self, real_generators: Any = ()) -> Iterator[None]:
        """Put back what the model changes in this context, and raise an error that names it."""
        digests, globals_were_current = self._save(), self._digest_globals() == self._globals
        named = [one for method in self._reach.values() for one in method.generators]
        watched = {id(one): one for one in (*named, *real_generators, *_program_generators())}.values()
        places = [(one, generators.state_of(one)) for one in watched]
        try:
            with no_entropy(self._codes()):
                yield
        except BaseException as error:
            fault: BaseException | None = self._undo(digests, places)
            if isinstance(error, Exception) and (fault := fault or self._located(error)):
                raise fault from error
            raise
        if fault := self._undo(digests, places):
            raise fault
        if globals_were_current:  # a global cache that the search filled must not count as new rules
            self._globals = self._digest_globals()

    def sees_all_chance(self, held: list[Any]) -> bool:
        """Whether every generator that a step can draw from is watched, given the state's objects."""
        kinds = {id(one if callable(one) else type(one)): one for one in held}.values()
        # The code of the state's own classes has not been read, so it could draw from anything.
        return self._reach["step"].is_known and all(
            is_known(one, None) and not has_code(one) for one in kinds
        )

    def refuse_own_generators(self) -> None:
        """Call when compiling has failed. numba's own message about a generator does not name the cause."""
        if who := self._methods(lambda named: any(one not in _SHARED for one in named.generators)):
            raise ProblemError(f"{who} draws from a generator of its own. {ONLY_RNG}.")

    def unrepeatable(self) -> str | None:
        """Words for a method that can call a function such as the clock, or None if none can."""
        for name in ("step", "legal_actions", "player"):
            if name in self._reach and (function := self._reach[name].unrepeatable):
                return f"{self._name}.{name} can call {function}"
        return None

    def _codes(self) -> set[types.CodeType]:
        return {function.__code__ for named in self._reach.values() for function in named.functions}

    def _attributes(self) -> dict[str, tuple[Any, Any]]:
        """The data that `self.name` can read, by name: the instance or class that holds it, and its value."""
        model, found = self._model, {}
        for cls in reversed(type(model).__mro__[:-1]):
            for name, value in vars(cls).items():
                if isinstance(value, types.MemberDescriptorType):
                    found[name] = model, getattr(model, name, None)
                elif not (name.startswith(("__", "_abc_")) or callable(value) or hasattr(value, "__get__")):
                    found[name] = cls, value
        return found | {name: (model, value) for name, value in own_attributes(model).items()}

    def _digest_attributes(self) -> dict[str, int]:
        return {name: self._digest(value) for name, (_, value) in self._attributes().items()}

    def _digest_globals(self) -> list[int]:
        functions = {function: None for named in self._reach.values() for function in named.functions}
        values = {id(value): value for function in functions for value in values_named_by(function)}.values()
        methods = [inspect.getattr_static(self._model, name, None) for name in self._reach]
        data = [value for value in values if not (isinstance(value, CODE) or callable(value))]
        return [*map(id, (*methods, *filter(callable, values))), self._digest(data)]

    def _save(self) -> dict[str, int]:
        """Snapshot the attributes that have changed since the last time, and return the digests of all."""
        digests = {}
        for name, (holder, value) in self._attributes().items():
            digests[name] = digest = self._digest(value)
            old = self._saved.get(name)
            if old is None or old[0] != (id(holder), digest) or old[1] is not value:
                calls: Any = [partial(_set, holder, name, _restorable(value)), *snapshot(value, self._model)]
                self._saved[name] = (id(holder), digest), value, calls
        self._own = set(own_attributes(self._model))
        return digests

    def _undo(self, digests: dict[str, int], places: list[tuple[Any, Any]]) -> ProblemError | None:
        now, fault = self._digest_attributes(), None
        changed = [name for name in digests | now if digests.get(name) != now.get(name)]
        for generator, place in places:
            if generators.has_moved(generator, place):
                fault = self._drew_from(generator, place) or fault
        for name in changed:
            draws = bool(generators_in(getattr(self._model, name, None)))
            if name not in self._own:
                getattr(self._model, "__dict__", {}).pop(name, None)
            for call in self._saved[name][2] if name in digests else ():
                call()
            who = self._methods(lambda named: name in named.attributes) or self._any_method  # noqa: B023
            remedy = f"Keep all that changes in the state. {ONLY_RNG}." if draws else _KEEP_IN_STATE
            verb = "draws from or changes" if draws else "changes"
            fault = ProblemError(f"{who} {verb} self.{name}, but a model may change only its state. {remedy}")
        return fault

    def _drew_from(self, generator: Any, place: Any) -> ProblemError | None:
        """Put back a generator that has moved, and return the error; None if other code may have moved it."""
        who = self._methods(lambda named: any(one is generator for one in named.generators))
        is_shared = generator in (*_program_generators(), generators.NUMBA)
        if not who and is_shared and not (self._is_alone and threading.active_count() == 1):
            return None
        generators.set_state(generator, place)
        what = "numpy.random or random" if generator in _SHARED else "torch's generator"
        what = what if is_shared else f"a {type(generator).__name__} of its own"
        return ProblemError(f"{who or self._any_method} draws from {what}. {ONLY_RNG}.")

    @property
    def _any_method(self) -> str:
        return f"{self._name}.step, or another of its methods,"

    def _methods(self, is_suspect: Callable[[MethodReach], bool]) -> str:
        return " or ".join(f"{self._name}.{name}" for name, named in self._reach.items() if is_suspect(named))

    def _located(self, error: Exception) -> BaseException | None:
        """An IndexError or RecursionError that names the model's lines, as compiled code's would."""
        if type(error) not in (IndexError, RecursionError):
            return None
        codes = self._codes()
        frames = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        places = [Place.at(code, line) for code, line in dict.fromkeys(frames) if code in codes]
        return located(type(error), error.args, places[:_MOST_PLACES][::-1]) if places else None


def _program_generators() -> list[Any]:
    torch = sys.modules.get("torch")
    return [*generators.GLOBAL_GENERATORS, *([torch.default_generator] if torch else [])]


def _restorable(value: Any) -> Any:
    """An iterator cannot be rewound, so a copy is kept to take its place."""
    with suppress(TypeError):
        return copy.copy(value) if isinstance(value, Iterator) else value
    return value


def _set(holder: Any, name: str, value: Any) -> None:
    (setattr if isinstance(holder, type) else object.__setattr__)(holder, name, value)
