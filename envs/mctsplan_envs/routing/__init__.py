"""Vehicle routing from one depot, with a capacity, time windows and a fleet limit."""

from mctsplan_envs.routing.routes import Routes
from mctsplan_envs.routing.rules import Routing

__all__ = ["Routes", "Routing"]
