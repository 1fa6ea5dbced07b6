"""Checking that a belief has been told of every step that its environment has taken, and of no others."""

from typing import NamedTuple

from mctsplan.beliefs.monitors import Monitor
from mctsplan.beliefs.updater import BeliefUpdater
from mctsplan.errors import ProblemError


class _Alignment(NamedTuple):
    """Which point of the environment's episodes a belief's first step corresponds to."""

    episode: int
    offset: int
    """The steps that the episode had taken before the belief's first."""
    resets: int
    """The belief's count of resets. After another reset, this alignment no longer applies."""


class StepCount:
    """Compares the steps that an environment has taken with the updates of its belief."""

    def __init__(self, monitor: Monitor, updater: BeliefUpdater, name: str) -> None:
        self._monitor, self._updater, self._name = monitor, updater, name
        self._alignment: _Alignment | None = None
        self._noted: tuple[int, int] | None = None
        """The belief's resets and steps at the last `note`."""
        self._fingerprint: int | None = None

    def take_as_present(self, before: "StepCount | None") -> None:
        """Assume that the belief describes the present state, even in mid-episode."""
        episode, steps = self._monitor.progress() or (0, before._steps() if before else self._updater.steps)
        self._alignment = _Alignment(episode, steps - self._updater.steps, self._updater.resets)

    def is_at_start(self) -> bool:
        return self._steps() == self._updater.steps == 0

    def require(self, due: int) -> bool:
        """Raise unless the environment is `due` steps ahead. Return whether it has begun a new episode."""
        progress, alignment = self._monitor.progress(), self._current()
        if progress is None:
            if due == 0 and self._fingerprints_agree() is False:
                raise ProblemError(
                    f"{self._name} has been stepped or reset, and the planner has not heard of it. Its "
                    "state is hidden: call planner.advance(action, observation) after every step, and "
                    "planner.reset() after a reset. The belief is as it was."
                )
            return False
        is_another = alignment is not None and alignment.episode != progress.episode
        if progress.steps == due and (is_another or self._steps() > due):
            return alignment is not None or self._updater.steps > 0
        ahead = progress.steps - (0 if is_another else self._steps())
        if ahead > due:
            raise ProblemError(
                f"{self._name} has taken {ahead - due:,} step{'s' * (ahead - due > 1)} of which the "
                "planner has not heard, and its state is hidden. Call planner.advance(action, observation) "
                "after every step; or start a new episode, or set planner.belief. The belief is as it was."
            )
        if ahead < due:
            raise self.extra_advance()
        return False

    def extra_advance(self) -> ProblemError:
        return ProblemError(
            f"{self._name} has not taken another step, and the belief has heard of one. Call advance() once "
            "after each env.step(), and planner.reset() after a reset. The belief is as it was."
        )

    def is_unchanged(self) -> bool:
        """Whether an environment that counts no steps is just as it was at the last `note`."""
        return self._fingerprints_agree() is True

    def is_noted(self) -> bool:
        """Whether the belief has been neither updated nor reset since the last `note`."""
        return self._noted == (self._updater.resets, self._updater.steps)

    def note(self) -> None:
        """Record that the belief and the environment are in step now."""
        progress, updater, alignment = self._monitor.progress(), self._updater, self._current()
        offset = alignment.offset if alignment else 0
        self._alignment = _Alignment(progress.episode if progress else 0, offset, updater.resets)
        self._noted = updater.resets, updater.steps
        self._fingerprint = None if progress else self._monitor.fingerprint()
        if offset > 0:
            updater.forget_start()

    def _current(self) -> _Alignment | None:
        return self._alignment if self._alignment and self._alignment.resets == self._updater.resets else None

    def _steps(self) -> int:
        """The episode's steps, as far as the belief has been told."""
        alignment = self._current()
        return self._updater.steps + (alignment.offset if alignment else 0)

    def _fingerprints_agree(self) -> bool | None:
        """None if there is no fingerprint, or if the user has updated the belief since it was taken."""
        if self._fingerprint is None or not self.is_noted():
            return None
        return self._fingerprint == self._monitor.fingerprint()
