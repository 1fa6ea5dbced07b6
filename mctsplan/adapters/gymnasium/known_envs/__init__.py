"""What is known about each family of environments. Families are recognised by class, never by id."""

from typing import Any

from mctsplan.adapters.gymnasium.known_envs import (
    atari,
    box2d,
    classic_control,
    functional_jax,
    highway,
    minigrid,
    mujoco,
    toy_text,
)
from mctsplan.adapters.gymnasium.known_envs.profile import Engine, EnvProfile
from mctsplan.adapters.python_state.mujoco_views import owners_in
from mctsplan.adapters.python_state.random_streams import RandomStreams

_FAMILIES: dict[str, type[EnvProfile]] = {
    "gymnasium.CartPoleEnv": classic_control.CartPole,
    "gymnasium.MountainCarEnv": classic_control.MountainCar,
    "gymnasium.Continuous_MountainCarEnv": classic_control.MountainCar,
    "gymnasium.PendulumEnv": classic_control.Pendulum,
    "gymnasium.AcrobotEnv": classic_control.Acrobot,
    "gymnasium.FrozenLakeEnv": toy_text.FrozenLake,
    "gymnasium.CliffWalkingEnv": toy_text.CliffWalking,
    "gymnasium.TaxiEnv": toy_text.Taxi,
    "gymnasium.BlackjackEnv": toy_text.Blackjack,
    "gymnasium.MujocoEnv": mujoco.Mujoco,
    "gymnasium.LunarLander": box2d.Box2D,
    "gymnasium.BipedalWalker": box2d.Box2D,
    "gymnasium.CarRacing": box2d.Box2D,
    "gymnasium.FunctionalJaxEnv": functional_jax.FunctionalJax,
    "ale_py.AtariEnv": atari.Atari,
    "minigrid.MiniGridEnv": minigrid.MiniGrid,
    "highway_env.AbstractEnv": highway.Highway,
}


def profile_of(core: Any) -> EnvProfile:
    """The family of an unwrapped environment. Going by names imports no optional library."""
    for cls in type(core).__mro__:
        if profile := _FAMILIES.get(f"{cls.__module__.partition('.')[0]}.{cls.__name__}"):
            return profile()
    return EnvProfile()


def engine_for(profile: EnvProfile, layers: list[Any], streams: RandomStreams, closed: bool) -> Engine | None:
    """The family's own engine; or MuJoCo's, in any environment that holds one of its models."""
    own = profile.engine(layers, streams, closed)
    return own or (mujoco.Physics(layers, closed=False) if owners_in(layers) else None)
