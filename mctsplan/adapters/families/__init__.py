"""What is known about each family of environments. Families are recognised by class, never by id."""

from typing import Any

from mctsplan.adapters.families import atari, box2d, classic, functional, highway, minigrid, mujoco, toy_text
from mctsplan.adapters.families.family import Engine, Family
from mctsplan.adapters.state.mujoco_views import owners_in
from mctsplan.adapters.state.randomness import Streams

_FAMILIES: dict[str, type[Family]] = {
    "gymnasium.CartPoleEnv": classic.CartPole,
    "gymnasium.MountainCarEnv": classic.MountainCar,
    "gymnasium.Continuous_MountainCarEnv": classic.MountainCar,
    "gymnasium.PendulumEnv": classic.Pendulum,
    "gymnasium.AcrobotEnv": classic.Acrobot,
    "gymnasium.FrozenLakeEnv": toy_text.FrozenLake,
    "gymnasium.CliffWalkingEnv": toy_text.CliffWalking,
    "gymnasium.TaxiEnv": toy_text.Taxi,
    "gymnasium.BlackjackEnv": toy_text.Blackjack,
    "gymnasium.MujocoEnv": mujoco.Mujoco,
    "gymnasium.LunarLander": box2d.Box2D,
    "gymnasium.BipedalWalker": box2d.Box2D,
    "gymnasium.CarRacing": box2d.Box2D,
    "gymnasium.FunctionalJaxEnv": functional.FunctionalJax,
    "ale_py.AtariEnv": atari.Atari,
    "minigrid.MiniGridEnv": minigrid.MiniGrid,
    "highway_env.AbstractEnv": highway.Highway,
}


def family_of(core: Any) -> Family:
    """The family of an unwrapped environment. Going by names imports no optional library."""
    for cls in type(core).__mro__:
        if family := _FAMILIES.get(f"{cls.__module__.partition('.')[0]}.{cls.__name__}"):
            return family()
    return Family()


def engine_for(family: Family, layers: list[Any], streams: Streams, closed: bool) -> Engine | None:
    """The family's own engine; or MuJoCo's, in any environment that holds one of its models."""
    own = family.engine(layers, streams, closed)
    return own or (mujoco.Physics(layers, closed=False) if owners_in(layers) else None)
