"""The dynamics of a belief about an environment, whose particles are snapshots of a private copy."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.adapters.code_analysis.signatures import accepts
from mctsplan.adapters.gymnasium.inspection import steps_left
from mctsplan.adapters.gymnasium.simulator.reset_copy import ResetCopy
from mctsplan.adapters.gymnasium.wrapper_stack import WrapperStack
from mctsplan.adapters.problem import SimulationOptions, hooks_on
from mctsplan.adapters.python_state.digests import hash_outline
from mctsplan.beliefs.constructor_secrets import refuse_drawn_in_constructor
from mctsplan.beliefs.dynamics import PYTHON_PARTICLES, Dynamics, ParticleEdit, Since
from mctsplan.beliefs.parameters import Edit, Parameters
from mctsplan.errors import SettingError
from mctsplan.model.hidden_adapters import HiddenAdapter, HiddenPythonAdapter, objects
from mctsplan.model.interface import ModelInterface
from mctsplan.model.observations import in_form_of
from mctsplan.model.simulator import UNKNOWN

_SECOND_ARGUMENTS = {"initial": "rng", "likelihood": "observation", "perturb": "rng"}
_FEWEST, _MOST_BYTES = 100, 2**26


class EnvDynamics(Dynamics):
    """All its adapters share one simulator, because a snapshot works only in the copy that it came from."""

    def __init__(self, env: Any, functions: dict[str, Callable[..., Any]]) -> None:
        super().__init__()
        for name, function in functions.items():
            if not accepts(function, 2):
                raise SettingError(
                    f"{name}={function!r} cannot be called as {name}(env, {_SECOND_ARGUMENTS[name]}). "
                    "Pass one that can."
                )
        self._functions = functions
        self.simulator = ResetCopy(env, functions.get("initial"), functions.get("perturb"))
        self._live, self._edit_count = WrapperStack(env, None), 0
        self._parameters = Parameters([role.layer for role in self._live.roles], self.simulator)
        refuse_drawn_in_constructor(self._live.core, self.simulator, self._parameters)
        self._note_rules()
        self.observation_space = self.simulator.observation_space
        options = SimulationOptions(None, {}, {}, False, False)
        self.adapter = self.make_adapter(self.loop.interface, None, options)
        self.size = min(max(_MOST_BYTES // self.simulator.snapshot_bytes, _FEWEST), PYTHON_PARTICLES)

    def follow(self, since: Since = Since.ANYTHING, env: Any = None) -> ParticleEdit | None:
        simulator, edits = self.simulator, []
        since = since if env is self._live.layers[0] else Since.ANYTHING
        if since is Since.ONE_STEP:
            self._parameters.skip_changes()
        elif edits := self._parameters.edits(is_unchanged=since is Since.NOTHING):
            simulator.rewind()
            self._parameters.apply(edits)
            simulator.snapshots.accept_tables()
            simulator.take_root(simulator.observation, simulator.info)
            self._edit_count += 1
        self._note_rules()
        self.adapter.sync()
        return partial(self._edited, edits) if edits else None

    def _note_rules(self) -> None:
        """Update the rules' digest, which covers parameters, class attributes and global variables."""
        self.simulator.rules = hash_outline(
            [self._edit_count, self._live.constants(), self.simulator.shared.rules()]
        )

    def _edited(self, edits: list[Edit], particles: NDArray[Any]) -> NDArray[Any]:
        edited = []
        for particle in particles:
            self.simulator.load(particle)
            self._parameters.apply(edits)
            edited.append(self.simulator.save())
        return objects(edited)

    def reseed(self, rng: np.random.Generator) -> None:
        super().reseed(rng)
        self.simulator.streams.restart(int(rng.integers(2**63)))

    def particles_of(self, states: list[Any]) -> NDArray[Any]:
        raise SettingError(
            f"states= is for models. For {self.name}, give initial=f, where f(env, rng) sets up one state."
        )

    def draw(self, count: int) -> NDArray[Any]:
        simulator, particles = self.simulator, []
        with simulator.isolated():
            for _ in range(count):
                simulator.start()
                particles.append(simulator.save())
        return objects(particles)

    def make_adapter(self, interface: ModelInterface, env: Any, options: SimulationOptions) -> HiddenAdapter:
        simulator = self.simulator
        hooks = replace(
            hooks_on(options.hooks, simulator, simulator.streams.unwatched),
            likelihood=self._density if "likelihood" in self._functions else None,
            perturb=simulator.perturb if "perturb" in self._functions else None,
        )
        adapter = _EnvAdapter(interface, simulator, hooks, options.discount)
        adapter.env = env
        return adapter

    def _density(self, observation: Any) -> Any:
        formed = in_form_of(self.observation_space, observation)
        return self._functions["likelihood"](self.simulator.env, formed)


class _EnvAdapter(HiddenPythonAdapter):
    env: Any
    """The live environment, if any. Only its time limit is read."""

    def sync(self, observation: Any = UNKNOWN, info: dict[str, Any] | None = None) -> None:
        self.steps_left = None if self.env is None else steps_left(self.env)
        self.rules = self.simulator.rules
