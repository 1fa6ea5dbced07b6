"""Keeping a problem's survey up to date, and reporting what it has found."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from mctsplan.adapters.gymnasium.futures.detect.constant_series import read_in_order
from mctsplan.adapters.gymnasium.futures.episodes import EpisodeRunner, ResetError
from mctsplan.adapters.gymnasium.futures.fields import read
from mctsplan.adapters.gymnasium.futures.redraw.base import CannotRedrawError
from mctsplan.adapters.gymnasium.futures.survey import Survey, fingerprint, survey
from mctsplan.adapters.python_state.digests import digest
from mctsplan.adapters.python_state.generator_paths import name_of
from mctsplan.errors import SnapshotError
from mctsplan.model.adapter import RestartSearch
from mctsplan.notices import notify

T = TypeVar("T")


def notify_hidden_state(name: str, what: str) -> None:
    notify(f"The search sees more of {name} than its observations show: {what}.")


class Surveyor(ABC):
    """Runs the survey for one kind of problem, and turns its findings into errors and notices."""

    remedies = (
        "plan with belief=mctsplan.Belief(env); or, to show the search that future, pass foresight=True"
    )

    def __init__(self, name: str, *, is_fair: bool = True) -> None:
        self._name, self.is_fair, self._found = name, is_fair, Survey()
        self._settings = 0
        self.count = 0
        """The number of surveys made so far."""

    @abstractmethod
    def _runner(self) -> AbstractContextManager[EpisodeRunner]:
        """A private copy of the live state."""

    @abstractmethod
    def _roots(self) -> list[Any]:
        """The objects that hold the live state, in the runner's order."""

    def _rules(self) -> Any:
        """An outline of the settings that are no fields."""
        return None

    def _run(self, experiment: Callable[[EpisodeRunner], T]) -> T:
        """Run something that resets a runner."""
        with self._runner() as runner:
            return experiment(runner)

    def survey(self) -> Survey:
        """Survey the problem. In a fair search, raise if it has a future that cannot be redrawn."""
        self._found, self.count = Survey(), self.count + 1
        try:
            self._found = self._survey()
        except CannotRedrawError as error:
            if self.is_fair:
                raise self.cannot_redraw(error) from None
        except ResetError as error:
            with self._runner() as runner:
                path = read_in_order(runner) if self.is_fair and runner.may_draw_in_reset else None
            if path:
                finding = f"cannot be reset privately ({error}) to show whether `{name_of(path)}` is random"
                raise self.refusal(finding) from error.__cause__
        if self._found.hidden:
            notify_hidden_state(self._name, self._found.hidden)
        self._settings = self._digest_settings()
        return self._found if self.is_fair else replace(self._found, futures=None)

    def _survey(self) -> Survey:
        return self._run(survey)

    def audit(self) -> None:  # noqa: B027
        """Raise if the simulations since the survey have met a future that it missed."""

    def refusal(self, finding: str) -> SnapshotError:
        return SnapshotError(
            f"{self._name} {finding}. The search would know the future. Draw each number in the step that "
            f"uses it; or {self.remedies}."
        )

    def cannot_redraw(self, error: CannotRedrawError) -> SnapshotError:
        return self.refusal(f"draws {error.field} ahead of its time, and it cannot be drawn anew: {error}")

    def _digest_settings(self) -> int:
        roots = self._roots()
        return digest([self._rules(), *(read(roots, path) for path in self._found.settings)])

    def is_out_of_date(self) -> bool:
        """Whether a change to the problem's parameters has changed what a reset draws."""
        if not self._found.fingerprint or self._settings == (settings := self._digest_settings()):
            return False
        self._settings = settings
        try:
            return self._run(partial(fingerprint, found=self._found)) != self._found.fingerprint
        except (RestartSearch, ResetError):
            return True
