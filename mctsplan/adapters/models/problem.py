"""A model as a problem, and the choice between running it compiled and running it as Python."""

from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np

from mctsplan.adapters.models.misnamed import notify_of_misnamed
from mctsplan.adapters.models.simulator import ModelSimulator
from mctsplan.adapters.models.surveyor import ModelSurveyor
from mctsplan.adapters.problem import DEFAULT_OPTIONS, Problem, SimulationOptions, hooks_on
from mctsplan.errors import ProblemError, SettingError
from mctsplan.model.adapter import Adapter
from mctsplan.model.compiled_adapter import CompiledAdapter
from mctsplan.model.definition import State, copy_state, is_checked, is_compiled, is_hidden, methods_of
from mctsplan.model.hidden_adapters import HiddenCompiledAdapter, HiddenPythonAdapter
from mctsplan.model.interface import ModelInterface
from mctsplan.model.python_adapter import Hooks, PythonAdapter
from mctsplan.model.rules import Rules
from mctsplan.model.simulator import UNKNOWN, Source
from mctsplan.model.tactics import TacticalSource
from mctsplan.native.random import seeded

_HOOKS = [field.name for field in fields(Hooks)]


class ModelProblem(Problem, Source):
    """A model with no environment around it: the planner holds its state."""

    def __init__(
        self, model: Any, seed: np.random.SeedSequence, options: SimulationOptions = DEFAULT_OPTIONS
    ) -> None:
        for name in [*options.access, *["foresight"] * options.foresight]:
            raise SettingError(f"{name}= is for environments. Leave it out for a model.")
        super().__init__(model, options)
        self.model, self.name, self._rules = model, type(model).__name__, Rules(model)
        self._rng, self._over = seeded(seed), False

    @cached_property
    def _state(self) -> Any:
        """It is first drawn when needed, so that `check_model` can try a faulty model on a copy before."""
        return self.model.initial_state(self._rng)

    def make_adapter(
        self, interface: ModelInterface, seed: np.random.SeedSequence, observation: Any, info: Any
    ) -> Adapter:
        return fair_model_adapter(interface, self, self.options)

    def hidden_model(self) -> Any:
        return self.model if is_hidden(self.model) else None

    def reset(self) -> None:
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

    def advance(self, adapter: Adapter | None, action: Any, observation: Any) -> None:
        rules = self._rules
        if observation is not UNKNOWN and observation is not None:
            rules.actions.encode(action)
            self.move_to(observation)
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


def model_adapter(interface: ModelInterface, source: Source, options: SimulationOptions) -> Adapter:
    """Run the model compiled, if it is and the options allow, or else as Python."""
    model, interface.states_chance = source.model, True
    notify_of_misnamed(model)
    source, hidden = TacticalSource(source) if hasattr(model, "choose_tactic") else source, is_hidden(model)
    adapter: Adapter
    if is_compiled(model) and options.fast_lane and not options.hooks:
        adapter = (HiddenCompiledAdapter if hidden else CompiledAdapter)(interface, source, options.discount)
    else:
        simulator = ModelSimulator(
            source, interface.env_rng, is_alone=not (options.hooks or options.evaluator)
        )
        own = {
            name: getattr(model, name)
            for name in _HOOKS
            if name in methods_of(model) and hasattr(model, name)
        }
        hooks = hooks_on(own | options.hooks, simulator, interface.rng)
        adapter = (HiddenPythonAdapter if hidden else PythonAdapter)(
            interface, simulator, hooks, options.discount
        )
    adapter.source = source
    return adapter


def fair_model_adapter(interface: ModelInterface, source: Source, options: SimulationOptions) -> Adapter:
    """As `model_adapter`, but refuse a model whose state holds future random draws that it does not show."""
    if refusal := check_for_future_draws(source):
        raise refusal
    return model_adapter(interface, source, options)


def check_for_future_draws(source: Source) -> Exception | None:
    """The error to raise if the model's state holds any. Also sets the source's `sees_hidden_state`."""
    model = source.model
    if is_hidden(model) or not hasattr(model, "observe") or not is_checked(model):
        return None
    surveyor = ModelSurveyor(model)
    found = surveyor.survey()
    source.sees_hidden_state = found.hidden is not None
    return surveyor.refuse(found) if found.futures else None
