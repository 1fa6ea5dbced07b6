"""The half of the suite on which the planner may be tuned."""

from ..problem import Problem, by_name
from . import admission, battery, inventory, option, pricing, reservoir, upkeep

PROBLEMS = by_name(
    Problem("inventory", "operations", inventory.Inventory, inventory.solve),
    Problem("battery", "operations", battery.Battery, battery.solve),
    Problem("admission", "operations", admission.Admission, admission.solve),
    Problem("pricing", "operations", pricing.Pricing, pricing.solve),
    Problem("upkeep", "operations", upkeep.make, upkeep.solve),
    Problem("option", "operations", option.PutOption, option.solve),
    Problem("reservoir", "operations", reservoir.Reservoir, reservoir.solve),
)
