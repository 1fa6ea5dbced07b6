"""From a user's environment to a simulator that has been checked."""

from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.inspection import env_name, refuse_unsupported, require_running
from mctsplan.adapters.gymnasium.known_envs import profile_of
from mctsplan.adapters.gymnasium.known_envs.profile import EnvProfile
from mctsplan.adapters.gymnasium.simulator.env_simulator import EnvSimulator
from mctsplan.adapters.gymnasium.user_cloning import Cloner, given_cloner, own_cloner
from mctsplan.adapters.gymnasium.wrappers import layers_of
from mctsplan.adapters.python_state.random_streams import RandomStreams
from mctsplan.errors import SnapshotError
from mctsplan.model.simulator import UNKNOWN
from mctsplan.notices import notify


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
) -> EnvSimulator:
    """A simulator of `problem`, synced to its live state, whose way of rewinding has been verified."""
    refuse_unsupported(problem)
    cloner = _choose_cloner(problem, given_cloner(problem, clone, restore))
    require_running(problem)
    simulator = EnvSimulator(problem, RandomStreams(seed, foresight), cloner, mask)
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
    if type(profile).engine is EnvProfile.engine:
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
