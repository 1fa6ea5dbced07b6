"""Profiles of the environments of well-known libraries. They are recognised by class, never by id."""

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
from mctsplan.adapters.gymnasium.known_envs.profile import EnvProfile, NativeState
from mctsplan.adapters.python_state.mujoco_views import owners_in
from mctsplan.adapters.python_state.random_streams import RandomStreams

_PROFILES: dict[str, type[EnvProfile]] = {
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
    """The profile of an unwrapped environment. Matching class names avoids importing optional libraries."""
    for cls in type(core).__mro__:
        if profile := _PROFILES.get(f"{cls.__module__.partition('.')[0]}.{cls.__name__}"):
            return profile()
    return EnvProfile()


def native_state_for(
    profile: EnvProfile, layers: list[Any], streams: RandomStreams, library_only: bool
) -> NativeState | None:
    """The profile's own native state; or MuJoCo's, for any environment that holds one of its models."""
    own = profile.native_state(layers, streams, library_only)
    return own or (mujoco.Physics(layers, library_only=False) if owners_in(layers) else None)
