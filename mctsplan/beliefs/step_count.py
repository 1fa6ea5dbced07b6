"""Whether a belief has heard of every step that its environment has taken, and of no others."""

from typing import NamedTuple

from mctsplan.beliefs.monitors import Monitor
from mctsplan.beliefs.updater import BeliefUpdater
from mctsplan.errors import ProblemError


class _Anchor(NamedTuple):
    episode: int
    lead: int
    """The steps that the episode had taken before the belief's first."""
    resets: int
    """The belief's. After another, it stands at the start of whichever episode comes."""


class StepCount:
    def __init__(self, monitor: Monitor, updater: BeliefUpdater, name: str) -> None:
        self._monitor, self._updater, self._name = monitor, updater, name
        self._anchor: _Anchor | None = None
        self._noted: tuple[tuple[int, int], int | None] = (0, 0), None
        """The belief's resets and steps at the last decision or advance, and the fingerprint then."""

    def take_as_present(self, before: "StepCount | None") -> None:
        """The belief is about the state that the problem is in now."""
        episode, steps = self._monitor.progress() or (0, before._steps() if before else self._updater.steps)
        self._anchor = _Anchor(episode, steps - self._updater.steps, self._updater.resets)

    def is_at_start(self) -> bool:
        return self._steps() == self._updater.steps == 0

    def require(self, due: int) -> bool:
        """Raise unless the environment is `due` steps ahead. Say whether it has begun another episode."""
        progress, anchor = self._monitor.progress(), self._current()
        if progress is None:
            if due == 0 and self._fingerprints_agree() is False:
                raise ProblemError(
                    f"{self._name} has been stepped or reset, and the planner has not heard of it. Its "
                    "state is hidden: call planner.advance(action, observation) after every step, and "
                    "planner.reset() after a reset. The belief is as it was."
                )
            return False
        is_another = anchor is not None and anchor.episode != progress.episode
        if progress.steps == due and (is_another or self._steps() > due):
            return anchor is not None or self._updater.steps > 0
        ahead = progress.steps - (0 if is_another else self._steps())
        if ahead > due:
            raise ProblemError(
                f"{self._name} has taken {ahead - due:,} step{'s' * (ahead - due > 1)} of which the "
                "planner has not heard, and its state is hidden. Call planner.advance(action, observation) "
                "after every step; or start a new episode, or set planner.belief. The belief is as it was."
            )
        if ahead < due:
            raise self.surplus()
        return False

    def surplus(self) -> ProblemError:
        return ProblemError(
            f"{self._name} has not taken another step, and the belief has heard of one. Call advance() once "
            "after each env.step(), and planner.reset() after a reset. The belief is as it was."
        )

    def stands_still(self) -> bool:
        """Whether an environment that counts no steps is just as it was when last noted."""
        return self._fingerprints_agree() is True

    def note(self) -> None:
        """The two are in step."""
        progress, updater, anchor = self._monitor.progress(), self._updater, self._current()
        lead = anchor.lead if anchor else 0
        self._anchor = _Anchor(progress.episode if progress else 0, lead, updater.resets)
        self._noted = (updater.resets, updater.steps), None if progress else self._monitor.fingerprint()
        if lead > 0:
            updater.forget_start()

    def _current(self) -> _Anchor | None:
        return self._anchor if self._anchor and self._anchor.resets == self._updater.resets else None

    def _steps(self) -> int:
        """Those of the episode, as far as the belief has heard."""
        anchor = self._current()
        return self._updater.steps + (anchor.lead if anchor else 0)

    def _fingerprints_agree(self) -> bool | None:
        """None if there are none, or the user has moved the belief since."""
        heard, fingerprint = self._noted
        if fingerprint is None or heard != (self._updater.resets, self._updater.steps):
            return None
        return fingerprint == self._monitor.fingerprint()
