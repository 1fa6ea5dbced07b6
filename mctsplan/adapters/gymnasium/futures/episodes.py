"""Experiments on private episodes: change a field, play the same way again, and see what differs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mctsplan.adapters.gymnasium.futures.cells import numbers_in
from mctsplan.adapters.gymnasium.futures.fields import Fields, write
from mctsplan.adapters.gymnasium.futures.statistics import Vector
from mctsplan.adapters.python_state.digests import digest
from mctsplan.adapters.python_state.generator_paths import Path
from mctsplan.errors import SnapshotError
from mctsplan.side_effects import simulated

Change = Callable[[list[Any]], Any]
"""Edits a state, given the objects that hold it."""

FAILED = -1e18
"""The reward of a step that has raised an exception."""
_TRIES, _SHORT = 8, 16


class ResetError(Exception):
    """A reset does not run without the arguments that the user gives it."""


class EpisodeRunner(ABC):
    """A private copy of a problem, which can be reset. Nothing done to it affects the real one."""

    most_steps: int
    """The longest episode that is worth playing."""

    obstacle: str | None = None
    """Why futures cannot be redrawn in this problem, if they cannot."""
    may_draw_in_reset = True
    """False where its code shows that a reset draws nothing, whatever its options."""

    @abstractmethod
    def rewind(self) -> None:
        """Go to the live state."""

    @abstractmethod
    def reset(self, seed: int, *, again: bool = False) -> None:
        """Reset a fresh copy of the live problem or, with `again`, the copy as it now is."""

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

        An exception ends it with the reward `FAILED`, since random play may reach unusual states.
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
    def reseed(self, stream: int) -> None:
        """Make all further random numbers depend on the seed `stream` alone."""


class Result(NamedTuple):
    """What one step gives."""

    seen: Vector
    rewards: Vector
    """Each player's, followed by 1 if the episode has ended and 0 if not."""


@dataclass
class Episode:
    """A recorded episode, which can be replayed from its snapshot and the seed of its random stream."""

    start: Any
    stream: int
    actions: list[Any] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)

    @property
    def has_ended(self) -> bool:
        return bool(self.results and self.results[-1].rewards[-1])


class Difference(NamedTuple):
    """Where a changed episode first differs from the original."""

    step: int
    """Counted from 0."""
    in_reward: bool
    components: frozenset[int]
    """The indices of the observation's numbers that differ."""


def setting(path: Path, value: Any, *, fresh: bool = False) -> Change:
    """The change that writes a field."""
    return lambda roots: write(roots, path, value, fresh=fresh)


class Experiments:
    """Plays and replays private episodes. It has a fixed seed, so its findings repeat."""

    def __init__(
        self, runner: EpisodeRunner, refills: dict[Path, Change] | None = None, *, from_live: bool = False
    ) -> None:
        """`refills` holds the changes that use up buffers of random numbers at each start.

        With `from_live`, episodes start from the live state and not from a reset.
        """
        self.runner, self.refills, self.from_live = runner, refills or {}, from_live
        self._latest: Episode | None = None
        self.rng = np.random.default_rng(0x66757475)
        self.again = False
        """Whether resets follow one another in one copy, for a problem that seeds by episode count."""
        self.delay = 0
        """The steps that are played before an episode is taken to start."""
        self._final: set[int] = set()
        """Digests of the actions that have always ended the episode, as stopping does. Play avoids them."""
        self._episodes: dict[tuple[int, int, int], Episode] = {}

    def seed(self) -> int:
        return int(self.rng.integers(2**31))

    def undo(self) -> None:
        """Undo the last experiment, which may have changed a list that the program has cached."""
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

    def use_up(self, change: Change, stream: int) -> bool:
        """Move a buffer to its end by `change`, and play a few steps. Return whether that raised nothing."""
        runner, choices = self.runner, np.random.default_rng(0)
        runner.reseed(stream)
        try:
            change(runner.roots())
            any(runner.step(runner.choose(choices))[1] for _ in range(4))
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
        rewards = (reward,) if isinstance(reward, float | int) else np.asarray(reward, np.float64).flat
        return Result(numbers_in(self.runner.seen()), np.array((*rewards, ended), np.float64))

    def play(
        self,
        choices: int,
        length: int,
        watch: Callable[[], Any] = tuple,
        *,
        hold: bool = False,
        seed: int | None = None,
        stream: int | None = None,
    ) -> Episode:
        """A new episode of random actions, seeded by `choices`. `watch` is called in each state.

        With `hold`, one action is repeated for as long as it is legal.
        """
        goes_on = self.start(seed)
        episode = Episode(self.runner.save(), self.seed() if stream is None else stream)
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
        runner, actions = self.runner, episode.actions
        while len(actions) < min(length, runner.most_steps) and not episode.has_ended:
            repeats = hold and actions and runner.allows(actions[-1])
            actions.append(actions[-1] if repeats else runner.choose(rng) if may_stop else self._choose(rng))
            episode.results.append(self.step(actions[-1]))
            watch()

    def _choose(self, rng: np.random.Generator) -> Any:
        for _ in range(_TRIES):
            action = self.runner.choose(rng)
            if not self._final or digest(action) not in self._final:
                break
        return action

    def learn_endings(self) -> None:
        """Find the actions that always end an episode."""
        ended, continued = set[int](), set[int]()
        for choices in range(_TRIES):
            episode = self.play(choices, _TRIES)
            continued.update(map(digest, episode.actions[:-1] if episode.has_ended else episode.actions))
            ended.update(map(digest, episode.actions[-1:] * episode.has_ended))
            if choices == 1 and not ended:
                break
        self._final = ended - continued

    def episode(self, index: int) -> Episode:
        """One of the recorded episodes that all experiments share. Most are made as long as possible."""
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
        """A short episode that repeats one action, so that ages and stocks reach extreme values."""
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
        self.runner.reseed(episode.stream)

    def go_to(self, episode: Episode, step: int) -> list[Any]:
        """Replay up to just before that step, and return the roots there."""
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
            if result.rewards[-1]:
                return

    @simulated
    def difference(
        self,
        episode: Episode,
        change: Change,
        at: int = 0,
        until: int | None = None,
        *,
        differs: Callable[[int, Result], bool] | None = None,
    ) -> Difference | None:
        """The first difference that `change`, made before step `at`, makes to the results.

        `differs(step, result)`, if given, decides what counts as one.
        """
        step = at
        try:
            for result in self.replay(episode, change, at, until):
                seen, then = result.seen, episode.results[step]
                in_reward = result.rewards.tobytes() != then.rewards.tobytes()
                if differs and differs(step, result):
                    return Difference(step, True, frozenset())
                if not differs and (in_reward or seen.tobytes() != then.seen.tobytes()):
                    is_alike = len(seen) == len(then.seen)
                    components = np.flatnonzero(seen != then.seen) if is_alike else range(len(then.seen))
                    return Difference(step, in_reward, frozenset(map(int, components)))
                step += 1
        except SnapshotError:
            raise
        except Exception:  # the change has made a state that the rules do not allow, so it mattered
            return Difference(step, True, frozenset())
        has_stopped = step < len(episode.actions[:until]) and not differs
        return Difference(step, False, frozenset()) if has_stopped else None
