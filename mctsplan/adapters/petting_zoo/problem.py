"""A PettingZoo environment as a problem. It is searched by its model if it has one, or else in a copy."""

from typing import Any

import numpy as np

from mctsplan.adapters.models.problem import fair_model_adapter, model_adapter
from mctsplan.adapters.petting_zoo.inspection import (
    acting_layers,
    aec_name,
    has_started,
    hides_state,
    is_models_own,
    refuse_unfair_aec,
    require_turn,
)
from mctsplan.adapters.petting_zoo.simulator import AecSimulator
from mctsplan.adapters.problem import LiveProblem, SimulationOptions, hooks_on
from mctsplan.errors import ProblemError
from mctsplan.model.adapter import Adapter
from mctsplan.model.interface import ModelInterface
from mctsplan.model.python_adapter import PythonAdapter
from mctsplan.model.simulator import Source


class AecProblem(LiveProblem):
    """An environment whose agents take turns."""

    def __init__(self, env: Any, options: SimulationOptions) -> None:
        refuse_unfair_aec(env)
        super().__init__(env, options)

    def begin(self) -> bool:
        return has_started(self.live)

    def require_decision(self) -> None:
        require_turn(self.live)

    def make_adapter(
        self, interface: ModelInterface, seed: np.random.SeedSequence, observation: Any, info: Any
    ) -> Adapter:
        self.require_decision()
        env, options = self.live, self.options
        options.refuse_access("a PettingZoo one", allowed="mask")
        outermost = acting_layers(env)[0]
        if hides_state(env):
            options.refuse_access("a game whose state is hidden")
            return model_adapter(interface, _AecModel(outermost), options)
        if is_models_own(outermost) and not options.needs_own_code and options.evaluator is None:
            return fair_model_adapter(interface, _AecModel(outermost), options)
        simulator = AecSimulator(env, seed, options.access.get("mask"))
        rng = np.random.default_rng(seed.spawn(1)[0])
        return PythonAdapter(interface, simulator, hooks_on(options.hooks, simulator, rng), options.discount)


class _AecModel(Source):
    """The model of what `pettingzoo_env` makes, with that environment's state."""

    def __init__(self, core: Any) -> None:
        self._core, self.model, self.name = core, core.model, aec_name(core)

    def read(self) -> Any:
        return self._core.position


def parallel_env_error(env: Any) -> ProblemError:
    return ProblemError(
        f"{aec_name(env)} is a ParallelEnv, whose agents act at once, and a search takes "
        "turns. Pass an AEC environment. In one from parallel_to_aec(), each agent sees those before it."
    )
