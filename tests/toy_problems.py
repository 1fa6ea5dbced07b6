"""Small problems whose answers can be worked out another way."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces

import mctsplan
from mctsplan import State


class Table:
    """A random decision process for any number of players. State 0 is the start; the last one is terminal."""

    def __init__(self, seed=0, states=6, actions=3, branching=2, players=1, discount=1.0, acyclic=False):
        rng = np.random.default_rng(seed)
        self.players, self.discount, self.action_space = players, discount, spaces.Discrete(actions)
        first = np.minimum(np.arange(states) + 1, states - 1)[:, None, None] if acyclic else 0
        self.targets = rng.integers(first, states, (states, actions, branching))
        self.chances = rng.dirichlet(np.full(branching, 4.0), (states, actions))
        self.rewards = rng.normal(size=(states, actions, branching, players))
        self.allowed = rng.random((states, actions)) < 0.8
        self.allowed[np.arange(states), rng.integers(actions, size=states)] = True
        self.allowed[0] = True
        self.movers = rng.integers(players, size=states)

    def initial_state(self, rng):
        return State(at=0)

    def player(self, state):
        return self.movers[state.at]

    def legal_actions(self, state, out):
        count = 0
        for action in range(len(out)):
            if self.allowed[state.at, action]:
                out[count] = action
                count += 1
        return count

    def move(self, state, action, outcome):
        if not self.allowed[state.at, action]:
            raise ValueError("The search played an illegal action.")
        rewards = self.rewards[state.at, action, outcome]
        state.at = self.targets[state.at, action, outcome]
        return rewards, state.at == len(self.targets) - 1

    def step(self, state, action, rng):
        rewards, done = self.move(state, action, rng.outcome(self.chances[state.at, action]))
        return rewards[0], done

    def q_values(self, horizon, uniform=False):
        """[state, action] for the mover, by backward induction; `uniform` values random play instead."""
        everywhere = np.arange(len(self.targets))
        values = np.zeros((len(self.targets), self.players))
        for _ in range(horizon):
            later = self.rewards + self.discount * values[self.targets]
            q = np.einsum("sao,saop->sap", self.chances, later)
            own = np.where(self.allowed, q[everywhere, :, self.movers], -np.inf)
            mean = (q * self.allowed[..., None]).sum(axis=1) / self.allowed.sum(axis=1, keepdims=True)
            values = mean if uniform else q[everywhere, own.argmax(axis=1)]
            values[-1] = 0
        return own


@mctsplan.compiled
class CompiledTable(Table):
    pass


@mctsplan.compiled
class CertainTable(Table):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, branching=1, **kwargs)

    def step(self, state, action):
        rewards, done = self.move(state, action, 0)
        return rewards[0], done


class PythonGame(Table):
    def step(self, state, action, rng):
        return self.move(state, action, rng.outcome(self.chances[state.at, action]))


@mctsplan.compiled
class TableGame(PythonGame):
    pass


@mctsplan.compiled
class Walker:
    """A point on a line pays for its distance from `goal`; its steps are off by `noise`."""

    action_space = spaces.Box(-1, 1, (1,))

    def __init__(self, goal=0.6, noise=0.0, length=1):
        self.goal, self.noise, self.length = goal, noise, length

    def initial_state(self, rng):
        return State(x=0.0, time=0)

    def step(self, state, action, rng):
        state.x += action[0] + self.noise * rng.normal()
        state.time += 1
        return -((state.x - self.goal) ** 2), state.time >= self.length


@mctsplan.compiled
class Chain:
    """A corridor of `length` steps that pays 1 at its end, with `width` ways to take each."""

    def __init__(self, length, width=1):
        self.length, self.action_space = length, spaces.Discrete(width)

    def initial_state(self, rng):
        return State(at=0)

    def step(self, state, action):
        state.at += 1
        return 1.0 * (state.at == self.length), state.at == self.length


class Coin(gym.Env):
    """Call the next toss of a coin, again and again. A fair planner is right half the time."""

    action_space = observation_space = spaces.Discrete(2)

    def __init__(self, toss=lambda env: env.np_random.integers(2)):
        self.toss = toss

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, float(action == self.toss(self)), False, False, {}


class Corridor(gym.Env):
    """Stop now for 1, or walk `length` steps for 10."""

    action_space = spaces.Discrete(2)
    observation_space = spaces.Discrete(100)

    def __init__(self, length=4):
        self.length = length

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at = 0
        return 0, {}

    def step(self, action):
        if action == 0:
            return self.at, 1.0, True, False, {}
        self.at += 1
        return self.at, 10.0 * (self.at == self.length), self.at == self.length, False, {}


def started(env, seed=0):
    env = gym.make(env) if isinstance(env, str) else env
    env.reset(seed=seed)
    return env


def play(env, planner, limit=10_000):
    """Play the rest of an episode; return its results and rewards."""
    results, rewards = [], []
    for _ in range(limit):
        results.append(planner.plan())
        observation, reward, terminated, truncated, _ = env.step(results[-1].action)
        planner.advance(results[-1].action, observation)
        rewards.append(reward)
        if terminated or truncated:
            break
    return results, rewards


class Cart(gym.Env):
    """Linear dynamics and quadratic costs, for eight steps. Gusts add to the reward and to the speed."""

    action_space, observation_space = spaces.Box(-2, 2, (1,), float), spaces.Box(-np.inf, np.inf, (2,), float)
    drift, push, length = np.array([[1, 0.5], [0, 1]]), np.array([0, 0.5]), 8

    def __init__(self, gust=0.0, lottery=0.0):
        self.gust, self.lottery = gust, lottery

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.time = np.array([1.5, 0.0]), 0
        return self.x, {}

    def step(self, action):
        reward = -float(self.x @ self.x + action[0] ** 2)
        self.x, self.time = self.drift @ self.x + self.push * action[0], self.time + 1
        if self.gust or self.lottery:
            self.x[1] += self.gust * self.np_random.normal()
            reward += self.lottery * self.np_random.normal()
        return self.x, reward, False, self.time == self.length, {}

    def optimum(self):
        """The best action now, and the return without gusts, by the Riccati recursion."""
        cost = np.zeros((2, 2))
        for _ in range(self.length - self.time):
            gain = self.push @ cost @ self.drift / (1 + self.push @ cost @ self.push)
            cost = np.eye(2) + self.drift.T @ cost @ (self.drift - np.outer(self.push, gain))
        return -gain @ self.x, -self.x @ cost @ self.x
