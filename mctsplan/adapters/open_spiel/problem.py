"""An OpenSpiel game or state as a problem."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from mctsplan.adapters.libraries import is_from
from mctsplan.adapters.open_spiel.determinisation import hides, refuse_undealable
from mctsplan.adapters.open_spiel.hidden_simulator import HiddenSpielAdapter, HiddenSpielSimulator
from mctsplan.adapters.open_spiel.simulator import SpielAdapter, SpielSimulator, play_chance
from mctsplan.adapters.problem import DEFAULT_OPTIONS, LiveProblem, Problem, SimulationOptions, hooks_on
from mctsplan.errors import ProblemError
from mctsplan.model.actions import actions_of
from mctsplan.model.adapter import Adapter
from mctsplan.model.interface import ModelInterface
from mctsplan.model.simulator import UNKNOWN
from mctsplan.native.random import Random, seeded


class SpielStateProblem(LiveProblem):
    """A state that the user applies actions to."""

    def __init__(self, state: Any, options: SimulationOptions) -> None:
        _refuse_unfair(state.get_game())
        super().__init__(state, options)

    def begin(self) -> bool:
        return not self.live.is_chance_node()

    def require_decision(self) -> None:
        _require_decision(self.live)

    def make_adapter(
        self, interface: ModelInterface, seed: np.random.SeedSequence, observation: Any, info: Any
    ) -> Adapter:
        self.require_decision()
        return _adapter(interface, lambda: self.live, self.options)


class SpielGameProblem(Problem):
    """A game whose state the planner holds, as it does a model's."""

    def __init__(
        self, game: Any, seed: np.random.SeedSequence, options: SimulationOptions = DEFAULT_OPTIONS
    ) -> None:
        _refuse_unfair(game)
        super().__init__(game, options)
        self.game, self._rng = game, seeded(seed)
        self.reset()

    def make_adapter(
        self, interface: ModelInterface, seed: np.random.SeedSequence, observation: Any, info: Any
    ) -> Adapter:
        return _adapter(interface, self.read, self.options)

    def reset(self) -> None:
        self._state = self.game.new_initial_state()
        play_chance(self._state, self._rng)

    def move_to(self, state: Any) -> None:
        is_state = is_from("pyspiel", "State", state)
        if not is_state or not _are_alike(state.get_game(), self.game):
            given = f"A state of {state.get_game()}" if is_state else repr(state)
            raise ProblemError(f"{given} is not a state of {self.game}. Give one of that game's states.")
        self._state = state.clone()

    def advance(self, adapter: Adapter | None, action: Any, observation: Any) -> None:
        if observation is not UNKNOWN and observation is not None:
            self.move_to(observation)
            return
        code = actions_of(Discrete(self.game.num_distinct_actions())).encode(action)
        legal = self.read().legal_actions()
        if code not in legal:
            raise ProblemError(f"{action!r} is not legal in {self.game} now. Choose from {legal}.")
        after = self._state.child(code)
        if after.is_chance_node():
            raise ProblemError(
                f"{self.game} has chance, so advance() needs the new state as its observation."
            )
        self._state = after

    def read(self) -> Any:
        _require_decision(self._state)
        return self._state


def _are_alike(game: Any, other: Any) -> bool:
    """Their texts may differ in the defaults that they spell out."""
    same_kind = game.get_type().short_name == other.get_type().short_name
    return same_kind and (str(game) == str(other) or game.get_parameters() == other.get_parameters())


def _adapter(interface: ModelInterface, read: Callable[[], Any], options: SimulationOptions) -> Adapter:
    options.refuse_access("an OpenSpiel game")
    interface.states_chance = True
    if hides(read().get_game()):
        hidden = HiddenSpielSimulator(read, interface.env_rng)
        hooks = replace(hooks_on(options.hooks, hidden, interface.rng), resample=hidden.resample)
        return HiddenSpielAdapter(interface, hidden, hooks, options.discount)
    simulator = SpielSimulator(read, interface.env_rng)
    hooks = hooks_on(options.hooks, simulator, interface.rng)
    return SpielAdapter(interface, simulator, hooks, options.discount)


def _refuse_unfair(game: Any) -> None:
    kind = game.get_type()
    faults = {
        "has simultaneous moves, and a search would let one player see the other's": (
            kind.dynamics.name == "SIMULTANEOUS"
        ),
        "is a mean-field game": kind.dynamics.name == "MEAN_FIELD",
        "samples chance from a generator of its own, which a search would use up": (
            kind.chance_mode.name == "SAMPLED_STOCHASTIC"
        ),
    }
    for fault in (fault for fault, found in faults.items() if found):
        raise ProblemError(
            f"OpenSpiel's {kind.short_name} {fault}. Choose a sequential game with explicit chance or none."
        )
    if hides(game):
        state = game.new_initial_state()
        play_chance(state, Random(0))
        refuse_undealable(state)


def _require_decision(state: Any) -> None:
    if state.is_player_node() and not state.is_terminal():
        return
    name = state.get_game().get_type().short_name
    if state.is_terminal():
        raise ProblemError(f"This game of {name} is already finished. Give a state in which a player moves.")
    raise ProblemError(
        f"This state of {name} is a chance node, so there is nothing to decide. "
        "Apply one of its chance_outcomes() first."
    )
