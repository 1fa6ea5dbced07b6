"""The travelling salesman problem, symmetric or not."""

from mctsplan_envs.tsp.rules import TSP
from mctsplan_envs.tsp.tour import Tour

__all__ = ["TSP", "Tour"]
