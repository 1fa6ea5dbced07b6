"""Sailing, with its exact solution and a plot of any policy."""

from mctsplan_envs.sailing.plot import plot_policy
from mctsplan_envs.sailing.rules import Sailing
from mctsplan_envs.sailing.solution import optimal_q_values

__all__ = ["Sailing", "optimal_q_values", "plot_policy"]
