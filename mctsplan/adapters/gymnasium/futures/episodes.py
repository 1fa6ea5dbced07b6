"""Experiments on private episodes: change a field, play the same way again, and see what differs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.adapters.gymnasium.futures.cells import numbers_in, with_cells
from mctsplan.adapters.gymnasium.futures.fields import Fields, put
from mctsplan.adapters.python_state.digests import digest
from mctsplan.adapters.python_state.generator_paths import Path, follow_path
from mctsplan.errors import SnapshotError
from mctsplan.side_effects import simulated

Vector = NDArray[np.float64]
Change = Callable[[list[Any]], Any]

FAILED = -1e18
_TRIES, _SHORT = 8, 16


class ResetError(Exception):
    """A reset does not run without the arguments that the user gives it."""


class EpisodeRunner(ABC):
    """A private copy of a problem, which can be reset. Nothing that happens there bears on the real one."""

    most_steps: int
    """The longest episode that is worth playing."""

    obstacle: str | None = None
    """Why no future can be drawn anew here, if none can."""
    may_draw_in_reset = True
    """False where its code shows that a reset draws nothing, whatever its options."""

    @abstractmethod
    def rewind(self) -> None:
        """Go to the live state."""

    @abstractmethod
    def reset(self, seed: int, *, again: bool = False) -> None:
        """Reset a copy of the live problem or, `again`, the copy as it now is."""

    def reset_from(self, generator: Any) -> None:
        """Reset a copy of the live problem, which draws from a NumPy `generator` in place of its own."""
        raise NotImplementedError

    @abstractmethod
    def roots(self) -> list[Any]:
        """The objects that hold the state."""

    @abstractmethod
    def fields(self, *, tables: bool = False) -> Fields:
        """With `tables`, also the large constants that no reset has replaced."""

    def has_native_state(self) -> bool:
        """Whether part of the state is out of Python's reach, and so in no field."""
        return False

    def may_change(self, path: Path) -> bool:
        """Whether the source suggests that a step, perhaps a rare one, changes a field."""
        return True

    @abstractmethod
    def seen(self) -> Any:
        """The observation, with the action mask if there is one."""

    @abstractmethod
    def choose(self, rng: np.random.Generator) -> Any:
        """A random action among those allowed."""

    @abstractmethod
    def allows(self, action: Any) -> bool: ...

    @abstractmethod
    def _step(self, action: Any) -> tuple[Any, bool]: ...

    def step(self, action: Any) -> tuple[Any, bool]:
        """The reward, and whether the episode has ended.

        An error ends it with the reward `FAILED`: private episodes go where the real one may never get.
        """
        try:
            return self._step(action)
        except SnapshotError:
            raise
        except Exception:
            return FAILED, True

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

    @property
    def has_ended(self) -> bool:
        return bool(self.results and self.results[-1].paid[-1])


class Difference(NamedTuple):
    """Where a changed episode first parts from the original."""

    step: int
    """Counted from 0."""
    in_reward: bool
    components: frozenset[int]
    """Those of the observation that differ."""


def setting(path: Path, value: Any, *, fresh: bool = False) -> Change:
    """The change that gives a field a value, or a series its cells."""

    def change(roots: list[Any]) -> None:
        is_series = isinstance(value, np.ndarray)
        put(roots, path, with_cells(follow_path(roots, path), value, fresh=fresh) if is_series else value)

    return change


class Experiments:
    def __init__(
        self, runner: EpisodeRunner, refills: dict[Path, Change] | None = None, *, from_live: bool = False
    ) -> None:
        """Each start first uses up the blocks in `refills`. With `from_live` there is no reset."""
        self.runner, self.refills, self.from_live = runner, refills or {}, from_live
        self._latest: Episode | None = None
        self.rng = np.random.default_rng(0x66757475)
        self.again = False
        """Whether each reset follows the one before, for a problem that counts its episodes into its seed."""
        self.delay = 0
        """The steps that are played before an episode is taken to start."""
        self._final: set[int] = set()
        """Digests of the actions that have always ended the episode, as stopping does. Play avoids them."""
        self._episodes: dict[tuple[int, int, int], Episode] = {}

    def seed(self) -> int:
        return int(self.rng.integers(2**31))

    def undo(self) -> None:
        """Take back the last experiment. It may have changed a list that the program has cached."""
        if self._latest:
            self.runner.load(self._latest.start)
        self._latest = None

    def reset(self, seed: int, *, again: bool) -> None:
        if not again:
            self.undo()
        if self.from_live:
            self.runner.rewind()
        else:
            self.runner.reset(seed, again=again)

    def use_up(self, change: Change, luck: int) -> bool:
        """Bring a block to its end by `change`, and play past that. Return whether the rules allow it."""
        ground, choices = self.runner, np.random.default_rng(0)
        ground.reseed(luck)
        try:
            change(ground.roots())
            any(ground.step(ground.choose(choices))[1] for _ in range(4))
        except SnapshotError:
            raise
        except Exception:
            return False
        return True

    def start(self, seed: int | None = None) -> bool:
        """Go to a new start. Return whether the episode goes on from there."""
        seed = self.seed() if seed is None else seed
        self.reset(seed, again=self.again)
        for change in self.refills.values():
            self.use_up(change, seed)
            self.reset(seed, again=True)
        if self.delay:
            self.runner.reseed(seed)
        choices = np.random.default_rng(0) if self.delay else self.rng
        return not any(self.runner.step(self._choose(choices))[1] for _ in range(self.delay))

    def step(self, action: Any) -> Result:
        reward, ended = self.runner.step(action.copy() if isinstance(action, np.ndarray) else action)
        return Result(numbers_in(self.runner.seen()), np.append(np.asarray(reward, np.float64), ended))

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
        goes_on = self.start(seed)
        episode = Episode(self.runner.save(), self.seed() if luck is None else luck)
        self._resume(episode)
        watch()
        if goes_on:
            self._play_on(episode, np.random.default_rng(choices), length, watch, hold=hold)
        return episode

    def _play_on(
        self,
        episode: Episode,
        rng: np.random.Generator,
        length: int,
        watch: Callable[[], Any] = tuple,
        *,
        hold: bool = False,
        may_stop: bool = False,
    ) -> None:
        ground, actions = self.runner, episode.actions
        while len(actions) < min(length, ground.most_steps) and not episode.has_ended:
            repeats = hold and actions and ground.allows(actions[-1])
            actions.append(actions[-1] if repeats else ground.choose(rng) if may_stop else self._choose(rng))
            episode.results.append(self.step(actions[-1]))
            watch()

    def _choose(self, rng: np.random.Generator) -> Any:
        for _ in range(_TRIES):
            action = self.runner.choose(rng)
            if not self._final or digest(action) not in self._final:
                break
        return action

    def learn_endings(self) -> None:
        ended, continued = set[int](), set[int]()
        for choices in range(_TRIES):
            episode = self.play(choices, _TRIES)
            continued.update(map(digest, episode.actions[:-1] if episode.has_ended else episode.actions))
            ended.update(map(digest, episode.actions[-1:] * episode.has_ended))
            if choices == 1 and not ended:
                break
        self._final = ended - continued

    def episode(self, index: int) -> Episode:
        """One of the episodes that all experiments share. Most last as long as they can be made to."""
        key = self.delay, self.runner.most_steps, index
        if key not in self._episodes:
            rng, most = np.random.default_rng([index, 1]), self.runner.most_steps
            may_stop = bool(self._final) and index % 2 == 1
            episode = self.play(index, int(rng.integers(_SHORT)) if may_stop else most)
            if may_stop:
                self._play_on(episode, rng, most, may_stop=True)
            elif index % 2 == 0:
                self._prolong(episode, rng)
            self._episodes[key] = episode
        return self._episodes[key]

    def held_episode(self, index: int) -> Episode:
        """A short one that keeps to one action, so that ages and stocks get far."""
        key = self.delay, 0, index
        if key not in self._episodes:
            self._episodes[key] = self.play(index, 2 * _SHORT, hold=True)
        return self._episodes[key]

    def _prolong(self, episode: Episode, rng: np.random.Generator) -> None:
        """Take back the last action of a short episode, and try others."""
        failures = 0
        while episode.has_ended and len(episode.actions) < _SHORT and failures < _TRIES // 2:
            length = len(episode.actions)
            del episode.actions[-1], episode.results[-1]
            self.go_to(episode, length - 1)
            self._play_on(episode, rng, self.runner.most_steps)
            failures = failures + 1 if len(episode.actions) == length else 0

    def _resume(self, episode: Episode) -> None:
        if episode is not self._latest:
            self.undo()
        self._latest = episode
        self.runner.load(episode.start)
        self.runner.reseed(episode.luck)

    def go_to(self, episode: Episode, step: int) -> list[Any]:
        """Stand before that step, and return the roots there."""
        self._resume(episode)
        for action in episode.actions[:step]:
            self.runner.step(action)
        return self.runner.roots()

    def trace(self, episode: Episode, look: Callable[[list[Any]], Any]) -> list[Any]:
        """What `look` finds in the roots at the start, and after each step."""
        found = [look(self.go_to(episode, 0))]
        for action in episode.actions:
            self.runner.step(action)
            found.append(look(self.runner.roots()))
        return found

    def replay(
        self, episode: Episode, change: Change, at: int = 0, until: int | None = None
    ) -> Iterator[Result]:
        """The results from step `at` on, with `change` made before it."""
        change(self.go_to(episode, at))
        for action in episode.actions[at:until]:
            if not self.runner.allows(action):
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
