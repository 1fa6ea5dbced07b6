"""Setting up the simulator of an environment, and keeping its root at the live state."""

import time
from typing import Any

import numpy as np

from mctsplan.adapters.global_state import GlobalState
from mctsplan.adapters.gymnasium.futures.surveyor import notify_hidden_state
from mctsplan.adapters.gymnasium.inspection import env_name, refuse_unsupported, require_running
from mctsplan.adapters.gymnasium.known_envs import profile_of
from mctsplan.adapters.gymnasium.known_envs.profile import EnvProfile
from mctsplan.adapters.gymnasium.masks.inner import FOUND
from mctsplan.adapters.gymnasium.masks.reader import MaskReader
from mctsplan.adapters.gymnasium.masks.sources import IN_RESULT, mask_in
from mctsplan.adapters.gymnasium.simulator.env_simulator import EnvSimulator
from mctsplan.adapters.gymnasium.simulator.fidelity import require_fidelity
from mctsplan.adapters.gymnasium.simulator.recovery import Recovery
from mctsplan.adapters.gymnasium.simulator.surveyor import EnvSurveyor
from mctsplan.adapters.gymnasium.simulator.verification import verify
from mctsplan.adapters.gymnasium.snapshots.clone_restore import CloneRestore
from mctsplan.adapters.gymnasium.snapshots.replay import Replay
from mctsplan.adapters.gymnasium.user_cloning import Cloner, given_cloner, own_cloner
from mctsplan.adapters.gymnasium.wrapper_stack import WrapperStack
from mctsplan.adapters.gymnasium.wrappers import layers_of, planning_space
from mctsplan.adapters.python_state.digests import digest, hash_outline
from mctsplan.adapters.python_state.random_streams import RandomStreams
from mctsplan.errors import SnapshotError
from mctsplan.model.actions import actions_of
from mctsplan.model.simulator import UNKNOWN
from mctsplan.notices import notify
from mctsplan.side_effects import simulated


class LiveSimulator(EnvSimulator):
    """Follows a real environment. It is set up and checked again whenever the wrappers or the code change."""

    def __init__(self, env: Any, streams: RandomStreams, cloner: Cloner | None, mask: Any) -> None:
        super().__init__(streams, cloner)
        self._env, self._mask, self._is_set_up = env, mask, False
        self._space: int | None = None

    @simulated
    def sync(self, observation: Any = UNKNOWN, info: dict[str, Any] | None = None) -> None:
        if not (self._is_set_up and self.stack.is_current()):
            self._is_set_up, self.stack = False, WrapperStack(self._env, self._mask)
            with self._guard():
                self._set_up(observation, info)
            self._is_set_up = True
        self.snapshots.find_outside_rngs()
        with self._guard():
            self._follow(observation, info)
            if self.surveyor and self.surveyor.is_out_of_date():
                self._check_from_root(self._survey)

    def live_key(self) -> int | None:
        if not (self._is_set_up and self.stack.is_current()):
            return None
        self.snapshots.follow()
        return self.key()

    def _set_up(self, observation: Any, info: Any) -> None:
        stack, profile = self.stack, self.stack.profile
        self.name, self.repeats, self.probe_steps = stack.name, profile.repeats, profile.probe_steps
        self.snapshots, self.futures, self.surveyor = self._new_snapshots(), None, None
        covered = self.snapshots.covered if isinstance(self.snapshots, CloneRestore) else ()
        self.shared = GlobalState(stack.reach, stack.layers, stack.name, leaving=covered)
        # If keys leave out the step count, a reward that shrinks with it would differ between visits to
        # one edge. So it is paid in full, and a discount does the shrinking.
        is_left_out = profile.clock in stack.roles[-1].ignored
        self._time_penalty = profile.time_penalty(stack.core) if is_left_out else 0.0
        self.discount = 1.0 - self._time_penalty
        self._recovery = Recovery(self)
        self._root = None
        self.look_for_masks(observation, info)
        self._given = observation, info
        started = time.perf_counter()
        self._check_from_root(lambda: verify(self))
        if not self.hidden and not stack.library_only:
            require_fidelity(self, time.perf_counter() - started)
            self.surveyor = EnvSurveyor(self)
            self._check_from_root(self._survey)
        self.method, self.replays = self.snapshots.method, self.snapshots.method == Replay.method
        self.snapshot_bytes = self.snapshots.nbytes(self._root.snapshots)
        if profile.reveals and not self.hidden:
            self.sees_hidden_state = True
            notify_hidden_state(self.name, profile.reveals)

    def _follow(self, observation: Any, info: Any) -> None:
        stack, snapshots, previous = self.stack, self.snapshots, self._root
        space = planning_space(stack.layers)
        if (space_digest := digest(space)) != self._space:
            self._space, self.actions = space_digest, actions_of(space)
            self._reader = MaskReader(self.actions, self.name)
        snapshots.follow()
        snapshots.conceals = not self.streams.foresight and stack.profile.conceals(snapshots.layers[-1])
        surveys = self.futures and self.surveyor and self.surveyor.count  # only futures bear on keys
        self.settings = [snapshots.rules, self.shared.rules()]
        rules = self.rules
        self.rules = hash_outline([self.settings, stack.constants(), space_digest, surveys])
        self.steps_left = stack.steps_left()
        self._given = observation, info
        self.take_root(observation, self.inner_mask.info_for(observation, info) if self.inner_mask else info)
        if observation is UNKNOWN and not self.inner_mask:
            self.take_root(self._recovery.observation(), info)
        if self.source is IN_RESULT and mask_in(self.observation, self.info) is None:
            mask = self._recovery.mask(previous if rules == self.rules else None)
            self.take_root(self.observation, {FOUND: mask})
        if observation is UNKNOWN and self.inner_mask:  # testing a guess needs the mask, so this comes last
            self.take_root(self._recovery.observation(), self.info)
        if snapshots.conceals:
            self.rewind()
        self._note_randomness()

    @simulated
    def observe(self) -> Any:
        if self.observation is UNKNOWN:  # only at the root: every step gives one
            self.take_root(self._recovery.first_observation(), self.info)
        return self.observation

    def follow_again(self) -> None:
        self._root = None
        self._follow(*self._given)


def open_simulator(
    problem: Any,
    *,
    seed: np.random.SeedSequence,
    clone: Any = None,
    restore: Any = None,
    mask: Any = None,
    foresight: bool = False,
    observation: Any = UNKNOWN,
    info: dict[str, Any] | None = None,
) -> LiveSimulator:
    """A simulator of `problem`, synced to its live state, whose way of rewinding has been verified."""
    refuse_unsupported(problem)
    cloner = _choose_cloner(problem, given_cloner(problem, clone, restore))
    require_running(problem)
    simulator = LiveSimulator(problem, RandomStreams(seed, foresight), cloner, mask)
    try:
        simulator.sync(observation, info)
    except RecursionError as error:
        if not _arose_here(error):
            raise
        raise SnapshotError(
            f"{env_name(problem)} cannot be snapshotted: its attributes refer to one another in chains too "
            "long to follow. Pass clone= and restore=, or raise sys.setrecursionlimit()."
        ) from None
    return simulator


def _choose_cloner(problem: Any, given: Cloner | None) -> Cloner | None:
    profile = profile_of(layers_of(problem)[-1])
    if type(profile).native_state is EnvProfile.native_state:
        return given or own_cloner(problem)
    # In place, Atari would use up the emulator's real generator, and MuJoCo its solver's warm start.
    if given:
        notify(f"{env_name(problem)} has an exact snapshot of its own, so clone= and restore= are not used.")
    return None


def _arose_here(error: BaseException) -> bool:
    trace = error.__traceback__
    while trace is not None and trace.tb_next is not None:
        trace = trace.tb_next
    return trace is not None and trace.tb_frame.f_globals["__name__"].startswith("mctsplan.adapters.")
