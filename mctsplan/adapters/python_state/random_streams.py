"""The random numbers of simulations, kept apart from the real ones."""

import copy
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np

from mctsplan.adapters.python_state.global_generators import is_only_thread, on_loan
from mctsplan.model.generators import GLOBAL_GENERATORS, position, reseed, set_state, state_of

_BRANCH = 0x6D637473
"""Sets these streams apart from `reset(seed=seed)` and from any child that an environment would spawn."""
_MULTIPLIER = 6364136223846793005
"""Of Knuth's linear congruential generator, which gives each stream a seed of its own."""


def distinct(*generators: Any) -> list[Any]:
    return list({id(generator): generator for generator in generators}.values())


@lru_cache(maxsize=256)
def _state_for(seed: int) -> Any:
    """Seeding takes longer than a simple step, and each replay of an episode has the same seed."""
    return np.random.PCG64(seed).state


class RandomStreams:
    """Hands out the generators that simulations draw from, and notices when they do.

    All the generators of one class in a private copy are replaced by the same one, which is never
    rewound. So every simulation has fresh randomness, at no cost.
    """

    def __init__(self, seed: np.random.SeedSequence, foresight: bool) -> None:
        self.foresight = foresight
        branch = np.random.SeedSequence(seed.entropy, spawn_key=(*seed.spawn_key, _BRANCH))
        self._seed = int(branch.generate_state(1, np.uint64)[0])
        self.generator, self.unwatched, self.probing = map(np.random.default_rng, branch.spawn(3))
        """For the copies; for our own draws, which do not count as chance; and for the checks' actions."""
        self._substitutes: dict[type, Any] = {np.random.Generator: self.generator}
        self._positions: dict[int, bytes] = {}
        self._watched: list[Any] = []
        self._used = {id(self.generator)}
        self._idle: dict[int, bytes] = {}
        """Where each watched generator was at a search's first `seed_used`."""
        self._seedings = 0
        self._lent: list[Any] = []
        self.lends_globals = False
        """Whether searches borrow the global generators even while other threads exist."""
        self.drawn = False
        """Whether any simulation has drawn a number."""
        self.has_new_generator = False
        """Whether any simulated step has made a generator, which these streams do not control."""

    def note_new_generator(self) -> None:
        self.has_new_generator = True

    def substitute(self, real: Any) -> Any:
        """The generator that a private copy holds in place of `real`, which is `None` if not yet made."""
        if real is None:
            return np.random.default_rng(self.unwatched.integers(2**63)) if self.foresight else self.generator
        if self.foresight:
            return copy.deepcopy(real)
        if type(real) not in self._substitutes:
            self._substitutes[type(real)] = copied = copy.deepcopy(real)
            self.reseed(copied)
        return self._substitutes[type(real)]

    def reseed(self, generator: Any) -> None:
        """Seed a generator in place, independently of its present state."""
        reseed(generator, self.unwatched.bit_generator.random_raw(2).tolist())

    def start_over(self, count: int) -> None:
        """Restart all streams from a seed that depends on `count`, and not on what has been drawn."""
        self.restart(self._seed + count)
        set_state(self.probing, _state_for(self._seed))

    def restart(self, seed: int) -> None:
        """Make all that follows depend on `seed` alone."""
        set_state(self.unwatched, _state_for(seed))
        for generator in self._substitutes.values():
            self.reseed(generator)
        self._reseed_lent()

    def seed_used(self, seed: int, redraws: bool) -> None:
        """A quick `restart` of only those generators that steps are seen to draw from.

        With `redraws`, also of the one from which values drawn in advance are drawn anew.
        """
        if self.foresight:
            return
        watched = self._watched if self.drawn else []  # or seeding would pass for a first draw
        self._seedings += 1
        if self._seedings.bit_count() == 1:  # looking is slow too, so it is done ever less often
            for generator in watched:
                if self._idle.setdefault(id(generator), now := position(generator)) != now:
                    self._used.add(id(generator))
        for generator in [one for one in watched if id(one) in self._used] + [self.unwatched] * redraws:
            seed = (seed * _MULTIPLIER + 1) % 2**64
            reseed(generator, [seed, seed >> 32])

    @contextmanager
    def lending(self, generators: Iterable[Any]) -> Iterator[None]:
        """Lend real generators to simulations: reseeded now, put back afterwards.

        If no other thread exists, the global ones are lent too, in case some code draws from them.
        """
        lent = distinct(*(GLOBAL_GENERATORS if self.lends_globals or is_only_thread() else ()), *generators)
        with on_loan(lent):
            real, outer = [(generator, state_of(generator)) for generator in lent], self._lent
            try:
                self._lent = distinct(*outer, *lent)
                if not self.foresight:
                    self._reseed_lent()
                yield
            finally:
                self._lent = outer
                for generator, state in real:
                    set_state(generator, state)

    def _reseed_lent(self) -> None:
        """Seeds are drawn for the global generators even if they are not lent, so results do not vary."""
        for generator in distinct(*GLOBAL_GENERATORS, *self._lent):
            if any(generator is one for one in self._lent):
                self.reseed(generator)
            else:
                self.unwatched.bit_generator.random_raw(2)

    @contextmanager
    def borrowing(self, generators: Iterable[Any], watched: Iterable[Any]) -> Iterator[None]:
        """`lending`, while looking out for draws from the substitutes and from `watched`."""
        with self.lending(generators):
            try:
                self._watched = [*self._substitutes.values(), *watched]
                self._idle, self._seedings = {}, 0
                self._watch()
                yield
            finally:
                self.stop_watching()

    def _watch(self) -> None:
        if not self.drawn:
            self._positions = {id(generator): position(generator) for generator in self._watched}

    def look_for_draws(self) -> None:
        self.drawn = self.drawn or any(
            position(generator) != self._positions.get(id(generator)) for generator in self._watched
        )

    def stop_watching(self) -> None:
        self.look_for_draws()
        self._watched = []

    def mark(self) -> list[tuple[Any, Any]]:
        """The state of every stream, for `return_to`."""
        generators = (*self._watched, self.unwatched)
        return [(generator, state_of(generator)) for generator in generators]

    def return_to(self, mark: list[tuple[Any, Any]]) -> None:
        self.look_for_draws()
        for generator, state in mark:
            set_state(generator, state)
        self._watch()

    @contextmanager
    def draws_undone(self) -> Iterator[None]:
        """Draws in this context do not count as chance, and the streams are put back afterwards."""
        self.look_for_draws()
        mark, noticed = self.mark(), (self.drawn, self.has_new_generator)
        try:
            yield
        finally:
            self.return_to(mark)
            self.drawn, self.has_new_generator = noticed
            self._watch()
