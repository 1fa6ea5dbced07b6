"""Choosing how a problem is simulated: as a model, through a compiled twin, or as it is."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np

from mctsplan.adapters.code_analysis.signatures import accepts
from mctsplan.adapters.gymnasium.compiled import twin_of
from mctsplan.adapters.gymnasium.inspection import (
    bare_env,
    env_name,
    refuse_unsupported,
    require_running,
    steps_left,
    was_reset,
)
from mctsplan.adapters.gymnasium.simulator.opening import open_simulator
from mctsplan.adapters.gymnasium.wrappers import BLURRERS, changes_observations, layers_of
from mctsplan.adapters.libraries import is_from
from mctsplan.adapters.misnamed import misnamed_members
from mctsplan.adapters.models import ModelSurveyor, simulator_for
from mctsplan.adapters.open_spiel import simulator as open_spiel
from mctsplan.adapters.open_spiel.determinisation import hides
from mctsplan.adapters.open_spiel.hidden_simulator import HiddenSpielAdapter, HiddenSpielSimulator
from mctsplan.adapters.open_spiel.simulator import HeldGame, SpielAdapter, SpielSimulator, is_spiel_state
from mctsplan.adapters.petting_zoo import inspection as aec_layers
from mctsplan.adapters.petting_zoo.simulator import AecSimulator
from mctsplan.errors import ProblemError, SettingError
from mctsplan.model.adapter import Adapter
from mctsplan.model.compiled_adapter import CompiledAdapter
from mctsplan.model.definition import State, copy_state, is_compiled, is_hidden, methods_of, players_of
from mctsplan.model.encoders import CompiledEncoder, ObservationEncoder
from mctsplan.model.environment import ModelEnv
from mctsplan.model.hidden_adapters import HiddenCompiledAdapter, HiddenPythonAdapter
from mctsplan.model.interface import ModelInterface
from mctsplan.model.python_adapter import Hooks, PythonAdapter
from mctsplan.model.rules import Rules
from mctsplan.model.simulator import UNKNOWN, Simulator, Source
from mctsplan.model.tactics import TacticalSource
from mctsplan.native.random import seeded
from mctsplan.notices import notify

HOOKS = [field.name for field in fields(Hooks)]
_DRAWING = ("rollout_policy", "propose_action", "heuristic_action", "perturb")


@dataclass(frozen=True)
class SimulationOptions:
    """The planner's arguments that bear on how the problem is simulated."""

    discount: float | None
    hooks: dict[str, Callable[..., Any]]
    access: dict[str, Callable[..., Any]]
    """Those of `clone`, `restore` and `mask` that were given."""
    foresight: bool
    fast_lane: bool
    evaluator: Callable[[Any], Any] | None = None

    @property
    def as_it_is(self) -> bool:
        """Whether an environment's own code must be searched, and not a model of it."""
        return bool(self.hooks or self.access or self.foresight or not self.fast_lane)

    def refuse_access(self, kind: str, *, allowed: str | None = None) -> None:
        for name in [*self.access, *["foresight"] * self.foresight]:
            if name != allowed:
                raise SettingError(f"{name}= is for Gymnasium environments. Leave it out for {kind}.")


class HeldModel(Source):
    """A model with no environment around it: the planner holds its state."""

    def __init__(self, model: Any, seed: np.random.SeedSequence) -> None:
        self.model, self.name, self._rules = model, type(model).__name__, Rules(model)
        self._rng = seeded(seed)
        self.restart()

    def restart(self) -> None:
        self._state, self._over = self.model.initial_state(self._rng), False

    def move_to(self, state: Any) -> None:
        fields = sorted(vars(self._state)) if isinstance(self._state, State) else None
        if not isinstance(state, type(self._state)) or (fields and sorted(vars(state)) != fields):
            kind = (
                f"a State with the fields {', '.join(fields)}"
                if fields
                else f"a {type(self._state).__name__}"
            )
            raise ProblemError(
                f"{state!r} is not a state of {self.name}. Give {kind}, as initial_state does."
            )
        self._state, self._over = copy_state(state), False

    def advance(self, action: Any, state: Any) -> None:
        rules = self._rules
        if state is not UNKNOWN and state is not None:
            rules.actions.encode(action)
            self.move_to(state)
        elif rules.deterministic:
            after = copy_state(self.read())
            _, self._over = rules.step(after, rules.require_legal(after, action), self._rng)
            self._state = after
        else:
            raise ProblemError(
                f"{self.name} has chance, so advance() needs the new state as its observation."
            )

    def read(self) -> Any:
        if self._over:
            raise ProblemError(f"The episode of {self.name} is already finished. Call planner.reset() first.")
        return self._state


class _EnvironmentsModel(Source):
    def __init__(self, env: Any, core: ModelEnv) -> None:
        self._env, self._core = env, core
        self.model, self.name = core.model, env_name(env)

    def read(self) -> Any:
        left = steps_left(self._env)
        self.steps_left = left and left * players_of(self.model)  # the limit counts the agent's moves alone
        return self._core.state


class _AecModel(Source):
    def __init__(self, core: Any) -> None:
        self._core, self.model, self.name = core, core.model, aec_layers.aec_name(core)

    def read(self) -> Any:
        return self._core.position


def require_live(problem: Any) -> None:
    """Raise unless `problem` holds a state of its own that a planner can follow."""
    if is_spiel_state(problem):
        open_spiel.refuse_unfair(problem.get_game())
    elif aec_layers.is_aec(problem):
        aec_layers.refuse_unfair_aec(problem)
    elif is_from("pettingzoo", "ParallelEnv", problem):
        raise ProblemError(
            f"{aec_layers.aec_name(problem)} is a ParallelEnv, whose agents act at once, and a search takes "
            "turns. Pass an AEC environment. In one from parallel_to_aec(), each agent sees those before it."
        )
    else:
        refuse_unsupported(problem)


def has_begun(problem: Any) -> bool:
    """False before a reset, or the chance that opens a game."""
    if is_spiel_state(problem):
        return not problem.is_chance_node()
    return aec_layers.has_started(problem) if aec_layers.is_aec(problem) else was_reset(problem)


def require_decision(problem: Any) -> None:
    """Raise unless somebody is to move."""
    if is_spiel_state(problem):
        open_spiel.require_decision(problem)
    elif aec_layers.is_aec(problem):
        aec_layers.require_turn(problem)
    else:
        require_running(problem)


def bind_model(interface: ModelInterface, source: Source | HeldGame, options: SimulationOptions) -> Adapter:
    if isinstance(source, HeldGame):
        return _bind_spiel(interface, source.read, options)
    model, interface.states_chance = source.model, True
    _point_out_slips(model)
    source, hidden = TacticalSource(source) if hasattr(model, "choose_tactic") else source, is_hidden(model)
    adapter: Adapter
    if is_compiled(model) and options.fast_lane and not options.hooks:
        adapter = (HiddenCompiledAdapter if hidden else CompiledAdapter)(interface, source, options.discount)
    else:
        simulator = simulator_for(
            source, interface.env_rng, is_alone=not (options.hooks or options.evaluator)
        )
        own = {
            name: getattr(model, name) for name in HOOKS if name in methods_of(model) and hasattr(model, name)
        }
        hooks = hooks_on(own | options.hooks, simulator, interface.rng)
        adapter = (HiddenPythonAdapter if hidden else PythonAdapter)(
            interface, simulator, hooks, options.discount
        )
    adapter.source = source
    return adapter


def bind_fairly(interface: ModelInterface, source: Source | HeldGame, options: SimulationOptions) -> Adapter:
    """`bind_model` for a planner, which may not know what the model draws ahead and does not show."""
    if isinstance(source, Source):
        surveyor = ModelSurveyor(source.model)
        found = surveyor.survey()
        if found.futures:
            raise surveyor.refuse(found)
        source.sees_hidden_state = found.hidden is not None
    return bind_model(interface, source, options)


def _point_out_slips(model: Any) -> None:
    for warning in misnamed_members(model):
        notify(warning)


def plays_its_model(env: Any) -> bool:
    """Whether the environment has a model, and keeps its rewards, its steps and all that it shows."""
    return _follows_model(bare_env(env)) and BLURRERS.isdisjoint(map(type, layers_of(env)))


def hidden_core(env: Any) -> ModelEnv | None:
    """The environment's core, if it plays a model whose state is hidden. No copy of that may be searched."""
    core = getattr(env, "unwrapped", None)
    if not (isinstance(core, ModelEnv) and is_hidden(core.model)):
        return None
    if not plays_its_model(env):
        raise ProblemError(
            f"{env_name(env)} hides its state, so it is planned by its model, and a wrapper or a subclass "
            "changes that model's rewards, steps or observations. Put the change into the model, or plan in "
            "copies of the environment, which is slower: Planner(env, belief=mctsplan.Belief(env))."
        )
    return core


def _follows_model(core: Any) -> bool:
    return type(core) is ModelEnv or (
        isinstance(core, ModelEnv) and bool(vars(type(core)).get("follows_model"))
    )


def _shows_what_a_model_would(env: Any) -> bool:
    """A game's environment does not: it has one agent, who never sees the opponent's turn."""
    *outer, core = layers_of(env)
    is_game = isinstance(core, ModelEnv) and players_of(core.model) > 1
    return not is_game and not any(map(changes_observations, outer))


def bind_environment(
    interface: ModelInterface,
    env: Any,
    options: SimulationOptions,
    seed: np.random.SeedSequence,
    observation: Any,
    info: Any,
) -> Adapter:
    require_decision(env)
    if is_spiel_state(env):
        return _bind_spiel(interface, lambda: env, options)
    if aec_layers.is_aec(env):
        return _bind_aec(interface, env, options, seed)
    as_it_is = options.as_it_is or (options.evaluator is not None and not _shows_what_a_model_would(env))
    core = hidden_core(env) or (None if as_it_is else bare_env(env))
    if core is not None and _follows_model(core):
        source, found = _EnvironmentsModel(env, core), ModelSurveyor(core.model).survey()
        source.sees_hidden_state = found.hidden is not None
        if not found.futures:  # or else only a copy of the environment can have them drawn anew
            return bind_model(interface, source, options)
    if core is not None and (twin := twin_of(env, core)):
        return bind_model(interface, twin, options)

    if isinstance(core := layers_of(env)[-1], ModelEnv):
        _point_out_slips(core.model)
    simulator = open_simulator(
        env, seed=seed, foresight=options.foresight, observation=observation, info=info, **options.access
    )
    simulator.streams.lends_globals = bool(options.hooks)
    rng = np.random.default_rng(seed.spawn(1)[0])
    discount = options.discount and options.discount * simulator.discount  # that one is part of the reward
    return PythonAdapter(interface, simulator, hooks_on(options.hooks, simulator, rng), discount)


def _bind_spiel(interface: ModelInterface, read: Callable[[], Any], options: SimulationOptions) -> Adapter:
    options.refuse_access("an OpenSpiel game")
    interface.states_chance = True
    if hides(read().get_game()):
        dealer = HiddenSpielSimulator(read, interface.env_rng)
        hooks = replace(hooks_on(options.hooks, dealer, interface.rng), resample=dealer.resample)
        return HiddenSpielAdapter(interface, dealer, hooks, options.discount)
    simulator = SpielSimulator(read, interface.env_rng)
    return SpielAdapter(
        interface, simulator, hooks_on(options.hooks, simulator, interface.rng), options.discount
    )


def _bind_aec(
    interface: ModelInterface, env: Any, options: SimulationOptions, seed: np.random.SeedSequence
) -> Adapter:
    options.refuse_access("a PettingZoo one", allowed="mask")
    outermost = aec_layers.acting_layers(env)[0]
    if aec_layers.hides_state(env):
        options.refuse_access("a game whose state is hidden")
        return bind_model(interface, _AecModel(outermost), options)
    if aec_layers.is_models_own(outermost) and not options.as_it_is and options.evaluator is None:
        return bind_fairly(interface, _AecModel(outermost), options)
    simulator = AecSimulator(env, seed, options.access.get("mask"))
    rng = np.random.default_rng(seed.spawn(1)[0])
    return PythonAdapter(interface, simulator, hooks_on(options.hooks, simulator, rng), options.discount)


def require_callable_hooks(functions: dict[str, Callable[..., Any]]) -> None:
    for name, function in functions.items():
        parameters = ("observation", "rng") if name in _DRAWING else ("observation",)
        if not accepts(function, len(parameters)):
            raise SettingError(
                f"{name}={function!r} does not take the right arguments. "
                f"Declare it as: def {name}({', '.join(parameters)})."
            )


def hooks_on(functions: dict[str, Callable[..., Any]], simulator: Simulator, rng: Any) -> Hooks:
    def call(name: str, *arguments: Any) -> Any:
        observation = simulator.require_observation(name)
        return functions[name](observation, *((rng,) if name in _DRAWING else arguments))

    hooks: dict[str, Any] = {name: partial(call, name) for name in functions}
    return Hooks(**hooks, generator=rng if hooks and isinstance(rng, np.random.Generator) else None)


def encoder_of(adapter: Adapter) -> ObservationEncoder:
    if isinstance(adapter, CompiledAdapter):
        return CompiledEncoder(adapter)
    assert isinstance(adapter, PythonAdapter)
    adapter.is_watched = True
    return ObservationEncoder(adapter.simulator.evaluator_input)
