"""Keeping a problem's survey up to date, and saying what it has found."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import Any

from mctsplan.adapters.futures.episodes import Playground, ResetError
from mctsplan.adapters.futures.fields import read
from mctsplan.adapters.futures.kinds import UnfitError
from mctsplan.adapters.futures.survey import Survey, fingerprint, survey
from mctsplan.adapters.state.digests import digest
from mctsplan.errors import SnapshotError
from mctsplan.model.binding import Outgrown
from mctsplan.notices import notify


def point_out_hidden_state(name: str, what: str) -> None:
    notify(f"The search sees more of {name} than its observations show: {what}.")


class Surveyor(ABC):
    remedies = (
        "plan with belief=mctsplan.Belief(env); or, to show the search that future, pass foresight=True"
    )

    def __init__(self, name: str, *, is_fair: bool = True) -> None:
        self._name, self.is_fair, self._found = name, is_fair, Survey()
        self._settings = self._fingerprint = 0
        self.count = 0
        """Of the surveys made."""

    @abstractmethod
    def _playground(self) -> AbstractContextManager[Playground]:
        """A private copy of the live state."""

    @abstractmethod
    def _roots(self) -> list[Any]:
        """The objects that hold the live state, in the playground's order."""

    def _rules(self) -> Any:
        """An outline of the settings that are no fields."""
        return None

    def _may_hold_futures(self) -> bool:
        return True

    def survey(self) -> Survey:
        """Raises unless all that the problem draws ahead of its time can be drawn anew."""
        self._found, self.count = Survey(), self.count + 1
        try:
            self._found = self._survey()
        except UnfitError as error:
            if self.is_fair:
                raise self.unfit(error) from None
        except ResetError as error:
            if self.is_fair and self._may_hold_futures():
                finding = f"fails in a reset without options ({error}), so nothing shows what it draws ahead"
                raise self.refusal(finding) from error.__cause__
        if not self.is_fair:
            self._found.futures = None
        if self._found.hidden:
            point_out_hidden_state(self._name, self._found.hidden)
        self._settings = self._digest_settings()
        return self._found

    def _survey(self) -> Survey:
        with self._playground() as playground:
            found = survey(playground)
            self._fingerprint = fingerprint(playground, found)
        return found

    def refusal(self, finding: str) -> SnapshotError:
        return SnapshotError(
            f"{self._name} {finding}. The search would know the future. Draw each number in the step that "
            f"uses it; or {self.remedies}."
        )

    def unfit(self, error: UnfitError) -> SnapshotError:
        return self.refusal(f"draws {error.field} ahead of its time, and it cannot be drawn anew: {error}")

    def _digest_settings(self) -> int:
        roots = self._roots()
        return digest([self._rules(), *(read(roots, path) for path in self._found.settings)])

    def is_out_of_date(self) -> bool:
        """Whether a change to the problem's parameters has changed what a reset draws."""
        if not self._fingerprint or self._settings == (settings := self._digest_settings()):
            return False
        self._settings = settings
        try:
            with self._playground() as playground:
                return fingerprint(playground, self._found) != self._fingerprint
        except (Outgrown, ResetError):
            return True
