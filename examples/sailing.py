"""Compare a planner's headings on a lake with the exact ones from value iteration."""

import matplotlib.pyplot as plt
import numpy as np

import mctsplan
from mctsplan_envs.sailing import Sailing, optimal_q_values, plot_policy

SOUTH = 4

lake = Sailing(size=8)
exact = optimal_q_values(lake)
planner = mctsplan.Planner(lake, budget=mctsplan.Budget(steps=30_000), seed=0)
regrets = []


def planned_heading(state: mctsplan.State) -> int:
    planner.reset()  # each cell is judged on a search of its own
    heading = planner.plan(state=state).action
    q_values = exact[state.x, state.y, state.wind, state.tack]
    regrets.append(q_values.max() - q_values[heading])
    return heading


figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.1), layout="constrained")
plot_policy(lake, wind=SOUTH, ax=left).set_title("value iteration, wind towards S")
plot_policy(lake, planned_heading, wind=SOUTH, ax=right).set_title("the planner (red loses time)")
figure.savefig("sailing_policy.png")
print(f"mean regret: {np.mean(regrets):.3f}")
