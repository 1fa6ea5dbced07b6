"""An environment as a problem. It is searched by its model, by a compiled twin, or by its own code."""

from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.compiled import twin_of
from mctsplan.adapters.gymnasium.inspection import (
    bare_env,
    env_name,
    refuse_unsupported,
    require_running,
    steps_left,
    was_reset,
)
from mctsplan.adapters.gymnasium.simulator.live_simulator import open_simulator
from mctsplan.adapters.gymnasium.wrappers import LOSSY, changes_observations, layers_of, passes_ends_on
from mctsplan.adapters.models.misnamed import notify_of_misnamed
from mctsplan.adapters.models.problem import check_for_future_draws, model_adapter
from mctsplan.adapters.problem import LiveProblem, SimulationOptions, hooks_on
from mctsplan.errors import ProblemError
from mctsplan.model.adapter import Adapter
from mctsplan.model.definition import is_hidden, players_of
from mctsplan.model.environment import ModelEnv
from mctsplan.model.interface import ModelInterface
from mctsplan.model.python_adapter import PythonAdapter
from mctsplan.model.simulator import Source
from mctsplan.result import SearchResult, scaled


class EnvProblem(LiveProblem):
    """A Gymnasium environment, or any object with its `step` and an action space."""

    def __init__(self, env: Any, options: SimulationOptions) -> None:
        refuse_unsupported(env)
        super().__init__(env, options)
        self.env, core = env, getattr(env, "unwrapped", None)
        self.model = core.model if isinstance(core, ModelEnv) else None

    def begin(self) -> bool:
        # The first call reads the layers' source, which would use up a decision's seconds.
        all(map(passes_ends_on, layers_of(self.env)))
        return was_reset(self.env)

    def require_decision(self) -> None:
        require_running(self.env)

    def plays_its_model(self) -> bool:
        return _follows_model(bare_env(self.env)) and LOSSY.isdisjoint(map(type, layers_of(self.env)))

    def hidden_model(self) -> Any:
        if not is_hidden(self.model):
            return None
        if not self.plays_its_model():
            raise ProblemError(
                f"{env_name(self.env)} hides its state, so it is planned by its model, and a wrapper or a "
                "subclass changes that model's rewards, steps or observations. Put the change into the "
                "model, or plan in copies of the environment, which is slower: "
                "Planner(env, belief=mctsplan.Belief(env))."
            )
        return self.model

    def make_adapter(
        self, interface: ModelInterface, seed: np.random.SeedSequence, observation: Any, info: Any
    ) -> Adapter:
        self.require_decision()
        env, options = self.env, self.options
        if source := self._model():
            return model_adapter(interface, source, options)
        if self.model is not None:
            notify_of_misnamed(self.model)
        simulator = open_simulator(
            env, seed=seed, foresight=options.foresight, observation=observation, info=info, **options.access
        )
        simulator.streams.lends_globals = bool(options.hooks)
        rng = np.random.default_rng(seed.spawn(1)[0])
        # The simulator's own discount stands for rewards that shrink with time, so the user's comes on top.
        discount = options.discount and options.discount * simulator.discount
        return PythonAdapter(interface, simulator, hooks_on(options.hooks, simulator, rng), discount)

    def report(self, adapter: Adapter, result: SearchResult) -> SearchResult:
        result = super().report(adapter, result)
        factor = getattr(getattr(adapter, "simulator", None), "value_scale", 1.0)
        return result if factor == 1 else scaled(result, factor)

    def _model(self) -> Source | None:
        """A model that can be searched in place of the environment's own code."""
        env, options, hides_state = self.env, self.options, self.hidden_model() is not None
        needs_own_code = options.needs_own_code or (
            options.evaluator is not None and not _has_models_observations(env)
        )
        # A copy of the environment would show what its model hides.
        core = None if needs_own_code and not hides_state else bare_env(env)
        if core is None:
            return None
        if not _follows_model(core):
            return twin_of(env, core)
        source = _EnvModel(env, core)
        # Only in a copy of the environment can future draws be replaced.
        return None if check_for_future_draws(source) else source


class _EnvModel(Source):
    """The model of a `ModelEnv`, with that environment's state."""

    def __init__(self, env: Any, core: ModelEnv) -> None:
        self._env, self._core = env, core
        self.model, self.name = core.model, env_name(env)

    def read(self) -> Any:
        left = steps_left(self._env)
        self.steps_left = left and left * players_of(self.model)  # the limit counts the agent's moves alone
        return self._core.state


def _follows_model(core: Any) -> bool:
    return type(core) is ModelEnv or (
        isinstance(core, ModelEnv) and bool(vars(type(core)).get("follows_model"))
    )


def _has_models_observations(env: Any) -> bool:
    """False for a game's environment, whose one agent never sees the opponent's turn."""
    *outer, core = layers_of(env)
    is_game = isinstance(core, ModelEnv) and players_of(core.model) > 1
    return not is_game and not any(map(changes_observations, outer))
