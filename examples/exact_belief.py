"""A small POMDP given as tables: make the belief the state, and the search needs no particles."""

import numpy as np
from gymnasium import spaces

import mctsplan


@mctsplan.compiled
class Beliefs:
    """The tables are moves[action, state, next], sights[action, next, seen] and rewards[action, state]."""

    discount = 0.95

    def __init__(self, start, moves, sights, rewards):
        self.start, self.moves, self.sights, self.rewards = start, moves, sights, rewards
        self.action_space = spaces.Discrete(len(moves))

    def initial_state(self, rng):
        return mctsplan.State(belief=self.start.copy())

    def step(self, state, action, rng):
        reward, joint = (state.belief * self.rewards[action]).sum(), self.joint(state.belief, action)
        seen = rng.outcome(joint.sum(1))
        state.belief[:] = joint[seen] / joint[seen].sum()
        return reward, False

    def joint(self, belief, action):
        """The probability of each observation together with each next state."""
        return self.sights[action].T * (self.moves[action].T * belief).sum(1)

    def key(self, state):
        """Beliefs that agree to three digits share a node."""
        key = 0
        for probability in state.belief:
            key = mctsplan.bits.mix(key ^ round(1000 * probability))
        return key


# Tiger: open the left door, open the right one, or listen.
LISTEN, EVEN = 2, np.full((2, 2), 0.5)
tiger = Beliefs(
    start=np.array([0.5, 0.5]),
    moves=np.array([EVEN, EVEN, np.eye(2)]),
    sights=np.array([EVEN, EVEN, [[0.85, 0.15], [0.15, 0.85]]]),
    rewards=np.array([[-100.0, 10.0], [10.0, -100.0], [-1.0, -1.0]]),
)
planner = mctsplan.Planner(tiger, budget=mctsplan.Budget(steps=10_000), seed=0)
print(f"value: {planner.plan().value:.2f}")

belief = tiger.start
for growls in range(3):
    action = planner.plan(state=mctsplan.State(belief=belief)).action
    print(f"after {growls} growls on the left: {('left', 'right', 'listen')[action]}")
    heard_left = tiger.joint(belief, LISTEN)[0]
    belief = heard_left / heard_left.sum()
