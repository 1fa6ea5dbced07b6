"""The one place that decides what kind of problem a user has passed."""

from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.problem import EnvProblem
from mctsplan.adapters.libraries import is_from
from mctsplan.adapters.models.problem import ModelProblem
from mctsplan.adapters.open_spiel.problem import SpielGameProblem, SpielStateProblem
from mctsplan.adapters.petting_zoo.problem import AecProblem, parallel_env_error
from mctsplan.adapters.problem import DEFAULT_OPTIONS, Problem, SimulationOptions
from mctsplan.model.definition import is_model, require_model


def problem_of(
    given: Any, options: SimulationOptions = DEFAULT_OPTIONS, seeds: np.random.SeedSequence | None = None
) -> Problem:
    """Wrap `given`, or say why it cannot be planned in. A model or a game draws its start from `seeds`."""
    seeds = seeds or np.random.SeedSequence(0)
    if is_model(given):
        require_model(given)
        return ModelProblem(given, seeds.spawn(1)[0], options)
    if is_from("pyspiel", "Game", given):
        return SpielGameProblem(given, seeds.spawn(1)[0], options)
    if is_from("pyspiel", "State", given):
        return SpielStateProblem(given, options)
    if is_from("pettingzoo", "AECEnv", given):
        return AecProblem(given, options)
    if is_from("pettingzoo", "ParallelEnv", given):
        raise parallel_env_error(given)
    return EnvProblem(given, options)
