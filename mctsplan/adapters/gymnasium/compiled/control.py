"""Twins of the classic control environments."""

from math import cos, pi, sin
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.adapters.gymnasium.compiled.twin import Twin
from mctsplan.model.definition import State, compiled
from mctsplan.native.random import Random


def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def wrapped(angle: float) -> float:
    """The same angle between −π and π."""
    return angle - 2 * pi * np.floor((angle + pi) / (2 * pi))


class ControlTwin(Twin):
    """A twin whose environment keeps a few numbers in `state`."""

    ranges: dict[str, tuple[float, float]]
    """Their names, and between what values the check samples them."""

    def state_of(self, env: Any) -> State:
        return State(**dict(zip(self.ranges, map(float, env.state), strict=True)))

    def randomise(self, env: Any, rng: Random) -> None:
        env.state = np.array([rng.uniform(*bounds) for bounds in self.ranges.values()])


@compiled(checked=False)
class CartPole(ControlTwin):
    """Barto, Sutton and Anderson (1983), without friction."""

    ranges = {"x": (-2.6, 2.6), "speed": (-2, 2), "angle": (-0.25, 0.25), "spin": (-2, 2)}  # noqa: RUF012
    gravity: float
    masspole: float
    total_mass: float
    length: float
    polemass_length: float
    force_mag: float
    tau: float
    x_threshold: float
    theta_threshold_radians: float
    _sutton_barto_reward: float

    def randomise(self, env: Any, rng: Random) -> None:
        super().randomise(env, rng)
        env.steps_beyond_terminated = None

    def copy_parameters(self, env: Any) -> Any:
        self.explicit = env.kinematics_integrator == "euler"
        return super().copy_parameters(env), self.explicit

    def observe(self, state: State) -> NDArray[np.float32]:
        return np.array((state.x, state.speed, state.angle, state.spin), np.float32)

    def step(self, state: State, action: int) -> tuple[float, bool]:
        sine, cosine = sin(state.angle), cos(state.angle)
        force = self.force_mag if action == 1 else -self.force_mag
        push = (force + self.polemass_length * (state.spin * state.spin) * sine) / self.total_mass
        inertia = self.length * (4.0 / 3.0 - self.masspole * (cosine * cosine) / self.total_mass)
        turning = (self.gravity * sine - cosine * push) / inertia
        speed = state.speed + self.tau * (push - self.polemass_length * turning * cosine / self.total_mass)
        spin = state.spin + self.tau * turning
        state.x += self.tau * (state.speed if self.explicit else speed)
        state.angle += self.tau * (state.spin if self.explicit else spin)
        state.speed, state.spin = speed, spin
        fallen = abs(state.x) > self.x_threshold or abs(state.angle) > self.theta_threshold_radians
        return (-1.0 * fallen if self._sutton_barto_reward else 1.0), fallen


@compiled(checked=False)
class Pendulum(ControlTwin):
    ranges = {"angle": (-7, 7), "spin": (-8, 8)}  # noqa: RUF012
    g: float
    m: float
    l: float  # noqa: E741
    dt: float
    max_torque: float
    max_speed: float

    def observe(self, state: State) -> NDArray[np.float32]:
        return np.array((cos(state.angle), sin(state.angle), state.spin), np.float32)

    def step(self, state: State, action: Any) -> tuple[float, bool]:
        torque = clip(action[0], -self.max_torque, self.max_torque)
        cost = wrapped(state.angle) ** 2 + 0.1 * state.spin**2 + 0.001 * torque**2
        turning = 1.5 * self.g / self.l * sin(state.angle) + 3.0 / (self.m * self.l**2) * torque
        state.spin = clip(state.spin + turning * self.dt, -self.max_speed, self.max_speed)
        state.angle += state.spin * self.dt
        return -cost, False


class MountainCarBase(ControlTwin):
    """What the two mountain cars share."""

    ranges = {"position": (-1.2, 0.6), "velocity": (-0.07, 0.07)}  # noqa: RUF012
    max_speed: float
    min_position: float
    max_position: float
    goal_position: float
    goal_velocity: float

    def observe(self, state: State) -> NDArray[np.float32]:
        return np.array((state.position, state.velocity), np.float32)

    def roll(self, state: State, acceleration: float) -> bool:
        """Move the car; return whether it has arrived."""
        state.velocity = clip(state.velocity + acceleration, -self.max_speed, self.max_speed)
        state.position = clip(state.position + state.velocity, self.min_position, self.max_position)
        if state.position == self.min_position:
            state.velocity = max(state.velocity, 0.0)
        return state.position >= self.goal_position and state.velocity >= self.goal_velocity


@compiled(checked=False)
class MountainCar(MountainCarBase):
    force: float
    gravity: float

    def step(self, state: State, action: int) -> tuple[float, bool]:
        return -1.0, self.roll(state, (action - 1) * self.force - self.gravity * cos(3 * state.position))


@compiled(checked=False)
class MountainCarContinuous(MountainCarBase):
    power: float
    min_action: float
    max_action: float

    def step(self, state: State, action: Any) -> tuple[float, bool]:
        force = clip(action[0], self.min_action, self.max_action)
        arrived = self.roll(state, force * self.power - 0.0025 * cos(3 * state.position))
        return 100.0 * arrived - 0.1 * action[0] ** 2, arrived


@compiled(checked=False)
class Acrobot(ControlTwin):
    """Sutton and Barto's equations of motion, with one Runge-Kutta step an action."""

    ranges = {"upper": (-3, 3), "lower": (-3, 3), "upper_spin": (-9, 9), "lower_spin": (-20, 20)}  # noqa: RUF012
    dt: float
    LINK_MASS_1: float
    LINK_MASS_2: float
    LINK_LENGTH_1: float
    LINK_COM_POS_1: float
    LINK_COM_POS_2: float
    LINK_MOI: float
    MAX_VEL_1: float
    MAX_VEL_2: float
    torque_noise_max: float

    def copy_parameters(self, env: Any) -> Any:
        self.torques, self.as_in_book = np.array(env.AVAIL_TORQUE, np.float64), env.book_or_nips != "nips"
        self.deterministic = not env.torque_noise_max > 0
        return super().copy_parameters(env), self.torques.tolist(), self.as_in_book

    def observe(self, state: State) -> NDArray[np.float32]:
        upper, lower = state.upper, state.lower
        seen = cos(upper), sin(upper), cos(lower), sin(lower), state.upper_spin, state.lower_spin
        return np.array(seen, np.float32)

    def accelerations(
        self, upper: float, lower: float, up: float, low: float, torque: float
    ) -> tuple[float, float]:
        """Of the two joints, from their angles and their spins `up` and `low`."""
        m1, m2, reach = self.LINK_MASS_1, self.LINK_MASS_2, self.LINK_LENGTH_1
        c1, c2 = self.LINK_COM_POS_1, self.LINK_COM_POS_2
        along, across = m2 * reach * c2 * cos(lower), m2 * reach * c2 * sin(lower)
        forearm = m2 * c2**2 + self.LINK_MOI
        whole = m1 * c1**2 + m2 * reach**2 + self.LINK_MOI + forearm + 2 * along
        shared = forearm + along
        lower_load = m2 * c2 * 9.8 * sin(upper + lower)
        upper_load = (m1 * c1 + m2 * reach) * 9.8 * sin(upper) + lower_load - across * low * (low + 2 * up)
        pull = torque + shared / whole * upper_load - lower_load - self.as_in_book * across * up**2
        second = pull / (forearm - shared**2 / whole)
        return -(shared * second + upper_load) / whole, second

    def step(self, state: State, action: int, rng: Random) -> tuple[float, bool]:
        torque = self.torques[action]
        if self.torque_noise_max > 0:
            torque += rng.uniform(-self.torque_noise_max, self.torque_noise_max)
        upper, lower, up, low = state.upper, state.lower, state.upper_spin, state.lower_spin
        spin1 = spin2 = turn1 = turn2 = 0.0
        for ahead, weight in ((0.0, 1 / 6), (0.5, 1 / 3), (0.5, 1 / 3), (1.0, 1 / 6)):
            time, share = ahead * self.dt, weight * self.dt
            angle1, angle2 = upper + time * spin1, lower + time * spin2
            spin1, spin2 = up + time * turn1, low + time * turn2
            turn1, turn2 = self.accelerations(angle1, angle2, spin1, spin2, torque)
            state.upper += share * spin1
            state.lower += share * spin2
            state.upper_spin += share * turn1
            state.lower_spin += share * turn2
        state.upper, state.lower = wrapped(state.upper), wrapped(state.lower)
        state.upper_spin = clip(state.upper_spin, -self.MAX_VEL_1, self.MAX_VEL_1)
        state.lower_spin = clip(state.lower_spin, -self.MAX_VEL_2, self.MAX_VEL_2)
        high = -cos(state.upper) - cos(state.upper + state.lower) > 1.0
        return high - 1.0, high
