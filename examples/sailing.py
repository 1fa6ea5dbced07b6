"""Compare a planner's headings on a lake with the exact ones from value iteration."""

import matplotlib.pyplot as plt
import numpy as np

import mctsplan
from mctsplan_envs import Sailing

SOUTH = 4

lake = Sailing(size=8)
exact = lake.optimal_q_values()
planner = mctsplan.Planner(lake, budget=mctsplan.Budget(steps=30_000), seed=0)
regrets = []


def planned_heading(state: mctsplan.State) -> int:
    planner.reset()  # each cell is judged on a search of its own
    heading = planner.plan(state=state).action
    q_values = exact[state.x, state.y, state.wind, state.tack]
    regrets.append(q_values.max() - q_values[heading])
    return heading


figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.1), layout="constrained")
lake.plot_policy(wind=SOUTH, ax=left).set_title("value iteration, wind towards S")
lake.plot_policy(planned_heading, wind=SOUTH, ax=right).set_title("the planner (red loses time)")
figure.savefig("sailing_policy.png")
print(f"mean regret: {np.mean(regrets):.3f}")
