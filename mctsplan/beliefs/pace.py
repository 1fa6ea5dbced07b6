"""Whether a belief has heard of every step that its environment has taken, and of no others."""

from typing import NamedTuple

from mctsplan.beliefs.keepers import Keeper
from mctsplan.beliefs.witness import Witness
from mctsplan.errors import ProblemError


class _Anchor(NamedTuple):
    episode: int
    lead: int
    """The steps that the episode had taken before the belief's first."""
    resets: int
    """The belief's. After another, it stands at the start of whichever episode comes."""


class Pace:
    def __init__(self, witness: Witness, keeper: Keeper, name: str) -> None:
        self._witness, self._keeper, self._name = witness, keeper, name
        self._anchor: _Anchor | None = None
        self._noted: tuple[tuple[int, int], int | None] = (0, 0), None
        """The belief's resets and steps at the last decision or advance, and the fingerprint then."""

    def take_as_present(self, before: "Pace | None") -> None:
        """The belief is about the state that the problem is in now."""
        episode, steps = self._witness.moment() or (0, before._steps() if before else self._keeper.steps)
        self._anchor = _Anchor(episode, steps - self._keeper.steps, self._keeper.resets)

    def is_at_start(self) -> bool:
        return self._steps() == self._keeper.steps == 0

    def require(self, due: int) -> bool:
        """Raise unless the environment is `due` steps ahead. Say whether it has begun another episode."""
        moment, anchor = self._witness.moment(), self._current()
        if moment is None:
            if due == 0 and self._fingerprints_agree() is False:
                raise ProblemError(
                    f"{self._name} has been stepped or reset, and the planner has not heard of it. Its "
                    "state is hidden: call planner.advance(action, observation) after every step, and "
                    "planner.reset() after a reset. The belief is as it was."
                )
            return False
        is_another = anchor is not None and anchor.episode != moment.episode
        if moment.steps == due and (is_another or self._steps() > due):
            return anchor is not None or self._keeper.steps > 0
        ahead = moment.steps - (0 if is_another else self._steps())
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
        moment, keeper, anchor = self._witness.moment(), self._keeper, self._current()
        lead = anchor.lead if anchor else 0
        self._anchor = _Anchor(moment.episode if moment else 0, lead, keeper.resets)
        self._noted = (keeper.resets, keeper.steps), None if moment else self._witness.fingerprint()
        if lead > 0:
            keeper.forget_start()

    def _current(self) -> _Anchor | None:
        return self._anchor if self._anchor and self._anchor.resets == self._keeper.resets else None

    def _steps(self) -> int:
        """Those of the episode, as far as the belief has heard."""
        anchor = self._current()
        return self._keeper.steps + (anchor.lead if anchor else 0)

    def _fingerprints_agree(self) -> bool | None:
        """None if there are none, or the user has moved the belief since."""
        heard, fingerprint = self._noted
        if fingerprint is None or heard != (self._keeper.resets, self._keeper.steps):
            return None
        return fingerprint == self._witness.fingerprint()
