"""The physical travelling salesman: steer a ship with inertia past walls to every waypoint."""

from mctsplan_envs.physical_tsp.rules import PhysicalTSP

__all__ = ["PhysicalTSP"]
