"""`check_model`: finds the mistakes that would otherwise make a search decide poorly without any error."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import Space

from mctsplan.adapters.gymnasium.inspection import env_name
from mctsplan.adapters.kinds import problem_of
from mctsplan.adapters.models.problem import ModelProblem, model_adapter
from mctsplan.adapters.problem import Problem, SimulationOptions
from mctsplan.algorithms.configure import refuse_mismatch
from mctsplan.algorithms.presets import auto
from mctsplan.check.environment import EnvironmentTrial
from mctsplan.check.lockstep import LockstepTrial
from mctsplan.check.model import PythonTrial
from mctsplan.check.report import Report, report_on
from mctsplan.check.trial import run_trial
from mctsplan.errors import ProblemError, SettingError
from mctsplan.model.adapter import Traits
from mctsplan.model.definition import is_compiled, require_model
from mctsplan.model.interface import ModelInterface
from mctsplan.model.python_adapter import PythonAdapter
from mctsplan.model.simulator import UNKNOWN
from mctsplan.planner import Planner
from mctsplan.validation import given_functions, require_count

_MODEL_STEPS = 3_000


def check_model(
    problem: Any,
    *,
    seed: int = 0,
    steps: int | None = None,
    clone: Callable[..., Any] | None = None,
    restore: Callable[..., Any] | None = None,
    mask: Callable[..., Any] | None = None,
    propose_action: Callable[[Any, Any], Any] | None = None,
) -> Report:
    """Test a model, an environment that has been reset, or an object with clone and restore, by random play.

    Raises a `MctsplanError` for the first fault. An exception from the problem's own code passes through,
    with a note of the actions that led to it. The problem is left as it was.

    Args:
        steps: How many random steps to play. The default is a few thousand, and fewer in slow environments.
        clone, restore, mask, propose_action: For an environment, as `Planner` takes them.
    """
    require_count("seed", seed, least=0)
    if steps is not None:
        require_count("steps", steps)
    functions = given_functions(clone=clone, restore=restore, mask=mask, propose_action=propose_action)

    wrapped = problem_of(problem, _options_of(functions), np.random.SeedSequence(seed))
    wrapped.require_decision()
    model, is_model_alone = wrapped.model, wrapped.model is problem or wrapped.hidden_model() is not None
    if model is problem and propose_action is not None:
        raise SettingError("propose_action= is for environments. Leave it out for a model.")
    if is_model_alone:
        wrapped.options.refuse_access("an environment whose state is hidden")
    warnings = [] if model is None else _try_model(model, seed, steps)
    if is_model_alone:  # a planner cannot join in mid-episode where the live state is hidden
        traits, problem = replace(_traits_of(model), name=env_name(problem)), model
    else:
        adapter = _adapter_for_own_code(wrapped, seed)
        space = getattr(problem, "observation_space", None)
        trial = EnvironmentTrial(adapter, space if isinstance(space, Space) else None)
        warnings += run_trial(trial, seed, steps or adapter.probe_steps)
        traits = adapter.traits
    return report_on(traits, Planner(problem, seed=seed, **functions).plan(), warnings)


def _try_model(model: Any, seed: int, steps: int | None) -> list[str]:
    require_model(model)
    try:
        model = copy.deepcopy(model)  # a faulty one changes itself
    except TypeError as error:
        raise ProblemError(
            f"{type(model).__name__} cannot be copied ({error}). Keep locks and open files out of a model."
        ) from None
    # Python goes first, since there a mistake has a traceback.
    warnings = run_trial(PythonTrial(model), seed, steps or _MODEL_STEPS)
    if is_compiled(model):
        run_trial(LockstepTrial(model), seed, steps or _MODEL_STEPS)
    return warnings


def _traits_of(model: Any) -> Traits:
    seed = np.random.SeedSequence(0)
    return model_adapter(ModelInterface(), ModelProblem(model, seed), _options_of({})).traits


def _options_of(functions: dict[str, Any]) -> SimulationOptions:
    hooks = {name: function for name, function in functions.items() if name == "propose_action"}
    access = {name: function for name, function in functions.items() if name not in hooks}
    return SimulationOptions(None, hooks, access, foresight=False, fast_lane=False)


def _adapter_for_own_code(problem: Problem, seed: int) -> PythonAdapter:
    """An adapter that runs the environment's own code, even where a planner would use a compiled twin."""
    adapter = problem.make_adapter(
        ModelInterface(), np.random.SeedSequence(seed, spawn_key=(1,)), UNKNOWN, None
    )
    assert isinstance(adapter, PythonAdapter)
    refuse_mismatch(auto(), adapter.traits)
    adapter.sync()
    return adapter
