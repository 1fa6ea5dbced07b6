"""Experiments on private episodes: change a field, play the same way again, and see what differs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.adapters.futures.cells import numbers_in, with_cells
from mctsplan.adapters.futures.fields import Fields, put
from mctsplan.adapters.state.generator_paths import Path, follow_path
from mctsplan.errors import SnapshotError
from mctsplan.side_effects import simulated

Vector = NDArray[np.float64]
Change = Callable[[list[Any]], Any]


class ResetError(Exception):
    """A reset does not run without the arguments that the user gives it."""


class Playground(ABC):
    """A private copy of a problem, which can be reset. Nothing that happens there bears on the real one."""

    most_steps: int
    """The longest episode that is worth playing."""

    @abstractmethod
    def reset(self, seed: int, *, again: bool = False) -> None:
        """Reset a copy of the live problem or, `again`, the copy as it now is."""

    @abstractmethod
    def roots(self) -> list[Any]:
        """The objects that hold the state."""

    @abstractmethod
    def fields(self) -> Fields: ...

    def has_native_state(self) -> bool:
        """Whether part of the state is out of Python's reach, and so in no field."""
        return False

    @abstractmethod
    def seen(self) -> Any:
        """The observation, with the action mask if there is one."""

    @abstractmethod
    def choose(self, rng: np.random.Generator) -> Any:
        """A random action among those allowed."""

    @abstractmethod
    def allows(self, action: Any) -> bool: ...

    @abstractmethod
    def step(self, action: Any) -> tuple[Any, bool]:
        """The reward, and whether the episode has ended."""

    @abstractmethod
    def save(self) -> Any: ...

    @abstractmethod
    def load(self, saved: Any) -> None: ...

    @abstractmethod
    def reseed(self, luck: int) -> None:
        """Make all further random numbers depend on `luck` alone."""


class Result(NamedTuple):
    seen: Vector
    paid: Vector
    """The rewards, and whether the episode has ended."""


@dataclass
class Episode:
    start: Any
    luck: int
    actions: list[Any] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)


class Difference(NamedTuple):
    """Where a changed episode first parts from the original."""

    step: int
    """Counted from 0."""
    in_reward: bool
    components: frozenset[int]
    """Those of the observation that differ."""


def setting(path: Path, value: Any) -> Change:
    """The change that gives a field a value, or a series its cells."""

    def change(roots: list[Any]) -> None:
        is_series = isinstance(value, np.ndarray)
        put(roots, path, with_cells(follow_path(roots, path), value) if is_series else value)

    return change


class Experiments:
    def __init__(self, playground: Playground) -> None:
        self.playground = playground
        self.rng = np.random.default_rng(0x66757475)
        self.again = False
        """Whether each reset follows the one before, for a problem that counts its episodes into its seed."""
        self.delay = 0
        """The steps that are played before an episode is taken to start."""
        self._episodes: dict[tuple[int, int], Episode] = {}

    def seed(self) -> int:
        return int(self.rng.integers(2**31))

    def start(self, seed: int | None = None) -> bool:
        """Go to a new start. Return whether the episode goes on from there."""
        seed = self.seed() if seed is None else seed
        self.playground.reset(seed, again=self.again)
        if self.delay:
            self.playground.reseed(seed)
        choices = np.random.default_rng(0) if self.delay else self.rng
        return not any(self.playground.step(self.playground.choose(choices))[1] for _ in range(self.delay))

    def step(self, action: Any) -> Result:
        reward, ended = self.playground.step(action.copy() if isinstance(action, np.ndarray) else action)
        return Result(numbers_in(self.playground.seen()), np.append(np.asarray(reward, np.float64), ended))

    def play(
        self,
        choices: int,
        length: int,
        watch: Callable[[], Any] = tuple,
        *,
        hold: bool = False,
        seed: int | None = None,
        luck: int | None = None,
    ) -> Episode:
        """A new episode of random actions, which depend on `choices`. `watch` is called in each state."""
        ground, rng = self.playground, np.random.default_rng(choices)
        goes_on = self.start(seed)
        episode = Episode(ground.save(), self.seed() if luck is None else luck)
        self._resume(episode)
        watch()
        while goes_on and len(episode.actions) < min(length, ground.most_steps):
            repeats = hold and episode.actions and ground.allows(episode.actions[-1])
            episode.actions.append(episode.actions[-1] if repeats else ground.choose(rng))
            episode.results.append(self.step(episode.actions[-1]))
            goes_on = not episode.results[-1].paid[-1]
            watch()
        return episode

    def episode(self, index: int) -> Episode:
        """One of the episodes that all experiments share."""
        if (self.delay, index) not in self._episodes:
            self._episodes[self.delay, index] = self.play(index, self.playground.most_steps)
        return self._episodes[self.delay, index]

    def _resume(self, episode: Episode) -> None:
        self.playground.load(episode.start)
        self.playground.reseed(episode.luck)

    def go_to(self, episode: Episode, step: int) -> list[Any]:
        """Stand before that step, and return the roots there."""
        self._resume(episode)
        for action in episode.actions[:step]:
            self.playground.step(action)
        return self.playground.roots()

    def trace(self, episode: Episode, look: Callable[[list[Any]], Any]) -> list[Any]:
        """What `look` finds in the roots at the start, and after each step."""
        found = [look(self.go_to(episode, 0))]
        for action in episode.actions:
            self.playground.step(action)
            found.append(look(self.playground.roots()))
        return found

    def replay(
        self, episode: Episode, change: Change, at: int = 0, until: int | None = None
    ) -> Iterator[Result]:
        """The results from step `at` on, with `change` made before it."""
        change(self.go_to(episode, at))
        for action in episode.actions[at:until]:
            if not self.playground.allows(action):
                return
            yield (result := self.step(action))
            if result.paid[-1]:
                return

    @simulated
    def difference(
        self, episode: Episode, change: Change, at: int = 0, until: int | None = None, *, paid: bool = False
    ) -> Difference | None:
        """The first difference that `change` makes; with `paid`, the first in the rewards."""
        step = at
        try:
            for (seen, reward), (then, earned) in zip(
                self.replay(episode, change, at, until), episode.results[at:], strict=False
            ):
                in_reward = reward.tobytes() != earned.tobytes()
                if in_reward or (not paid and seen.tobytes() != then.tobytes()):
                    differs = np.flatnonzero(seen != then) if len(seen) == len(then) else range(len(then))
                    return Difference(step, in_reward, frozenset(map(int, differs)))
                step += 1
        except SnapshotError:
            raise
        except Exception:  # the change has made a state that the rules do not allow, so it mattered
            return Difference(step, True, frozenset())
        has_stopped = step < len(episode.actions[:until]) and not paid
        return Difference(step, False, frozenset()) if has_stopped else None
