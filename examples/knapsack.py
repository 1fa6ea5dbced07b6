"""Solve a problem of your own: pack the most valuable load, with the methods that guide `solve`."""

import numpy as np
from gymnasium import spaces

import mctsplan


@mctsplan.compiled
class Knapsack:
    """Items come in order of value for weight. Action 1 packs the next one, and action 0 leaves it."""

    action_space = spaces.Discrete(2)

    def __init__(self, values, weights, capacity):
        self.order = np.argsort(-values / weights)
        self.values, self.weights, self.capacity = values[self.order], weights[self.order], capacity

    def initial_state(self, rng):
        return mctsplan.State(item=0, room=self.capacity)

    def legal_actions(self, state, out):
        out[0], out[1] = 0, 1
        return 2 if self.weights[state.item] <= state.room else 1

    def step(self, state, action):
        item = state.item
        state.item, state.room = item + 1, state.room - action * self.weights[item]
        return action * self.values[item], state.item == len(self.values)

    def prior(self, state, action):
        return 2.0 * action

    def action_code(self, state, action):
        return 2 * state.item + action

    def bound(self, state):
        """The value if an item could be cut to fit."""
        total, room = 0.0, float(state.room)
        for item in range(state.item, len(self.values)):
            share = min(room / self.weights[item], 1.0)
            total, room = total + share * self.values[item], room - share * self.weights[item]
        return total

    def improve(self, state, actions, rng, effort):
        """Swap a packed item for a more valuable one that fits in its place."""
        values, weights = self.values[state.item :], self.weights[state.item :]
        room = state.room - (actions * weights).sum()
        while effort.spend():
            old, new = rng.integers(len(actions)), rng.integers(len(actions))
            extra = weights[new] - weights[old]
            if actions[old] > actions[new] and values[new] > values[old] and extra <= room:
                actions[old], actions[new], room = 0, 1, room - extra
        return actions

    def solution(self, actions):
        return sorted(self.order[np.flatnonzero(actions)].tolist())


rng = np.random.default_rng(0)
weights = rng.integers(10, 100, 60)
values = weights + rng.integers(0, 30, 60)
result = mctsplan.solve(Knapsack(values, weights, 1_000), budget=mctsplan.Budget(steps=5_000_000), seed=0)
print("items:", result.solution)
print(f"value: {result.value:g}")

best = np.zeros(1_001, int)
for value, weight in zip(values, weights, strict=True):
    best[weight:] = np.maximum(best[weight:], best[:-weight] + value)
print("by dynamic programming:", best[-1])
