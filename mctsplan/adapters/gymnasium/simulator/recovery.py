"""The live observation and mask, when the caller has not supplied them.

Gymnasium has no way to ask for either. Guesses are tried in simulation, and each is believed only once
it has been seen to agree with what steps return.
"""

import copy
import re
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from typing import Any

import gymnasium
from gymnasium import wrappers

from mctsplan.adapters.code_analysis.reach import Reach
from mctsplan.adapters.code_analysis.signatures import accepts
from mctsplan.adapters.global_state import save_spaces
from mctsplan.adapters.gymnasium.known_envs.profile import EnvProfile
from mctsplan.adapters.gymnasium.masks.inner import FOUND, KEY
from mctsplan.adapters.gymnasium.masks.sources import IN_RESULT, mask_in
from mctsplan.adapters.gymnasium.simulator.env_simulator import EnvSimulator
from mctsplan.adapters.gymnasium.simulator.probing import random_steps
from mctsplan.adapters.gymnasium.snapshots.private_copy import PrivateCopy
from mctsplan.adapters.gymnasium.wrappers import known_dependence
from mctsplan.adapters.python_state.digests import digest
from mctsplan.model.simulator import UNKNOWN, Unobserved

Guess = Callable[[], Any]

_OBSERVING = re.compile(r"obs|^_*(get_)?state$")
_MASKING = re.compile(r"mask|legal|valid|info|obs")
_WITH_MEMORY = (
    *(wrappers.DelayObservation, wrappers.NormalizeObservation, wrappers.FrameStackObservation),
    *(wrappers.MaxAndSkipObservation, wrappers.AtariPreprocessing),
)
_TRIAL_STEPS = 8
_TRIES_AT_CHANCE = 16


class Recovery:
    """Finds the root's observation and mask, and remembers which guess gave each."""

    def __init__(self, simulator: EnvSimulator) -> None:
        self._simulator = simulator
        self._accepted: dict[str, Guess | None] = {}

    def observation(self) -> Any:
        """The root's observation, or `UNKNOWN`."""
        return self._recover("observation", self._observation_guesses(), lambda seen, _: seen, UNKNOWN)

    def first_observation(self) -> Any:
        """The root's observation if a reset leads there, or `UNKNOWN`."""
        return self._find_root(self._by_reset(), lambda seen, _: seen, UNKNOWN)

    def mask(self, previous_root: Any) -> Any:
        """The mask that came with the step or the reset that led to the root."""
        mask = self._recover("mask", self._mask_guesses(), mask_in, None)
        for arrive in (lambda: self._by_step(previous_root), self._by_reset):
            if mask is None:
                mask = self._find_root(arrive(), mask_in, None)
        if mask is None:
            raise Unobserved(
                f'{self._simulator.name} gives its "{KEY}" only with each observation or info, and the '
                "present ones are not known. Pass them, as plan(observation=..., info=...); or, if a wrapper "
                "takes the mask out of them, pass mask= or give the environment a method action_masks()."
            )
        return mask

    def _recover(
        self, what: str, guesses: Iterator[Guess], truth: Callable[[Any, Any], Any], missing: Any
    ) -> Any:
        simulator = self._simulator
        private = isinstance(simulator.snapshots, PrivateCopy)
        if what not in self._accepted and private and simulator.stack.library_only:
            self._accepted[what] = next(guesses, None)  # a profile's needs no test
        elif what not in self._accepted:
            with simulator.isolated(), simulator.streams.draws_undone():
                self._accepted[what] = next((one for one in guesses if self._holds(one, what, truth)), None)
                simulator.rewind()
        guess = self._accepted[what]
        if guess is None:
            return missing
        with nullcontext() if private else simulator.isolated():
            value = copy.deepcopy(guess(), {id(UNKNOWN): UNKNOWN})
            simulator.rewind()
        return value

    def _holds(self, guess: Guess, what: str, truth: Callable[[Any, Any], Any]) -> bool:
        simulator = self._simulator
        # A wrong guess may fail in any way. The user's own errors come up again in verification.
        with suppress(Exception):
            simulator.rewind()
            if what == "mask":
                simulator.info = {FOUND: guess()}
            elif simulator.masked and simulator.source is IN_RESULT:
                simulator.observation = guess()
            most = min(_TRIAL_STEPS, simulator.probe_steps // 4, simulator.steps_left or _TRIAL_STEPS)
            return all(
                digest(truth(simulator.observation, simulator.info)) == digest(guess())
                for _ in random_steps(simulator, simulator.streams.probing, most)
            )
        return False

    def _members(self, index: int, pattern: re.Pattern[str]) -> Iterator[Guess]:
        """The layer's attributes and argument-free methods that steps use and whose names match."""
        simulator = self._simulator
        layer = simulator.snapshots.layers[index]
        for name in sorted(filter(pattern.search, simulator.stack.reach.names)):
            member = getattr(layer, name, None)
            if callable(member) and accepts(member, 0):
                yield lambda name=name: getattr(simulator.snapshots.layers[index], name)()  # type: ignore[misc]
            elif member is not None and not callable(member) and not isinstance(member, gymnasium.Space):
                yield lambda name=name: getattr(simulator.snapshots.layers[index], name)  # type: ignore[misc]

    def _observation_guesses(self) -> Iterator[Guess]:
        simulator = self._simulator
        stack, outer = simulator.stack, simulator.snapshots.layers[:-1]
        if any(map(_needs_earlier_steps, outer)):
            return
        inner = list(self._members(-1, _OBSERVING))
        native = simulator.snapshots.native if isinstance(simulator.snapshots, PrivateCopy) else None
        if native is not None and native.observation is not UNKNOWN:
            inner = [lambda: native.observation]
        elif type(stack.profile).observe is not EnvProfile.observe:
            inner.insert(0, lambda: stack.profile.observe(simulator.snapshots.layers[-1]))
        for guess in inner:
            yield lambda guess=guess: self._through_wrappers(guess())  # type: ignore[misc]

    def _through_wrappers(self, observation: Any) -> Any:
        for layer in reversed(self._simulator.snapshots.layers[:-1]):
            if isinstance(layer, gymnasium.ObservationWrapper) and observation is not UNKNOWN:
                observation = layer.observation(observation)
        return observation

    def _mask_guesses(self) -> Iterator[Guess]:
        for index in range(len(self._simulator.snapshots.layers)):
            for member in self._members(index, _MASKING):
                yield lambda member=member: _as_mask(member())  # type: ignore[misc]

    def _find_root(self, arrivals: Iterator[None], pick: Callable[[Any, Any], Any], missing: Any) -> Any:
        """Try each way of arriving at the root. Apply `pick` to the result of the first that gets there."""
        simulator = self._simulator
        with simulator.isolated(), simulator.streams.draws_undone():
            simulator.rewind()
            root, found = simulator.key(), missing
            for _ in arrivals:
                if simulator.key() == root:
                    found = copy.deepcopy(pick(simulator.observation, simulator.info))
                    break
            simulator.rewind()
        return found

    def _by_step(self, previous_root: Any) -> Iterator[None]:
        simulator = self._simulator
        if previous_root is None or not simulator.actions.count:
            return
        simulator.load(previous_root)
        yield
        simulator.load(previous_root)
        for code in simulator.legal().tolist() * (1 if simulator.deterministic else _TRIES_AT_CHANCE):
            simulator.load(previous_root)
            simulator.step(simulator.actions.decode(code))
            yield

    def _by_reset(self) -> Iterator[None]:
        simulator = self._simulator
        if isinstance(simulator.snapshots, PrivateCopy) and isinstance(simulator.stack.core, gymnasium.Env):
            seed, spaces = simulator.stack.core._np_random_seed, save_spaces(simulator.layers)
            try:
                with simulator.resets_undone(Reach(simulator.layers, start=("reset",))):
                    simulator.reset(None if seed == -1 else seed)
            finally:
                spaces.restore()
            yield


def _needs_earlier_steps(layer: Any) -> bool:
    """Whether a library's wrapper makes its observation in a way that cannot be repeated from outside."""
    unknown = known_dependence(layer) is None and type(layer).__module__.startswith("gymnasium.")
    return unknown or isinstance(layer, _WITH_MEMORY)


def _as_mask(value: Any) -> Any:
    return value[KEY] if isinstance(value, dict) and KEY in value else value
