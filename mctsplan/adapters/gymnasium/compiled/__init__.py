"""The fast lane: compiled twins of Gymnasium's classic control and toy text environments."""

from typing import Any

from mctsplan.adapters.gymnasium.compiled.cards import Blackjack
from mctsplan.adapters.gymnasium.compiled.control import (
    Acrobot,
    CartPole,
    MountainCar,
    MountainCarContinuous,
    Pendulum,
)
from mctsplan.adapters.gymnasium.compiled.tables import MaskedTable, Table
from mctsplan.adapters.gymnasium.compiled.twin import Twin, TwinSource
from mctsplan.model.adapter import RestartSearch

_TWINS: dict[str, type[Twin]] = {
    "classic_control.acrobot.AcrobotEnv": Acrobot,
    "classic_control.cartpole.CartPoleEnv": CartPole,
    "classic_control.continuous_mountain_car.Continuous_MountainCarEnv": MountainCarContinuous,
    "classic_control.mountain_car.MountainCarEnv": MountainCar,
    "classic_control.pendulum.PendulumEnv": Pendulum,
    "toy_text.blackjack.BlackjackEnv": Blackjack,
    "toy_text.cliffwalking.CliffWalkingEnv": Table,
    "toy_text.frozen_lake.FrozenLakeEnv": Table,
    "toy_text.taxi.TaxiEnv": MaskedTable,
}


def twin_of(env: Any, core: Any) -> TwinSource | None:
    """A twin that has been seen to agree with `core`, the unwrapped `env`. A subclass never has one."""
    package, _, name = f"{type(core).__module__}.{type(core).__qualname__}".partition("gymnasium.envs.")
    if package or name not in _TWINS:
        return None
    source = TwinSource(env, core, _TWINS[name]())
    try:
        source.read()
    except RestartSearch:
        return None
    return source
