"""Backward induction over every state that a problem can reach."""

import numpy as np
from scipy.sparse import csr_array


class Table:
    """The optimal action values of a finite problem over a finite horizon.

    `outcomes(state, action)` gives (probability, reward, next state) for each outcome, with None as the next
    state when the episode terminates. It gives nothing for an illegal action.
    """

    def __init__(self, starts, actions, outcomes, horizon):
        self.index = {state: number for number, state in enumerate(starts)}
        rewards, chances, targets, ends = [], [], [], [0]
        states, expanded = list(self.index), 0
        for _ in range(horizon):
            layer, expanded = states[expanded:], len(states)
            for state in layer:
                for action in actions:
                    possible = list(outcomes(state, action))
                    rewards.append(sum(p * reward for p, reward, _ in possible) if possible else -np.inf)
                    for chance, _, after in possible:
                        if after is not None:
                            if after not in self.index:
                                self.index[after] = len(states)
                                states.append(after)
                            chances.append(chance)
                            targets.append(self.index[after])
                    ends.append(len(targets))
        self.rewards = np.reshape(rewards, (expanded, len(actions)))
        self.moves = csr_array((chances, targets, ends), (len(rewards), len(states)), dtype=float)
        # A state that is first reached at the horizon is never acted in, and keeps the value 0.
        self.values = np.zeros((horizon + 1, len(states)))
        for time in reversed(range(horizon)):
            later = (self.moves @ self.values[time + 1]).reshape(self.rewards.shape)
            self.values[time, :expanded] = (self.rewards + later).max(axis=1)

    def __call__(self, time, state):
        """Return Q* of each action, which is −∞ for an illegal one."""
        row, width = self.index[state], self.rewards.shape[1]
        return self.rewards[row] + self.moves[row * width : (row + 1) * width] @ self.values[time + 1]
