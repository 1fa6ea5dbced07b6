"""The half of the suite on which the planner may be tuned."""

from functools import partial

from ..problem import Problem, by_name
from ..third_party import RDDL, RDDL_STATE, OneFluent, minatar, or_gym, rddl
from . import (
    admission,
    battery,
    bidding,
    cash,
    diagnosis,
    hanoi,
    hiring,
    hover,
    inventory,
    option,
    pricing,
    reservoir,
    sokoban,
    swing_up,
    upkeep,
    wear,
)

PROBLEMS = by_name(
    Problem("inventory", "operations", inventory.Inventory, inventory.solve),
    Problem("battery", "operations", battery.Battery, battery.solve),
    Problem("admission", "operations", admission.Admission, admission.solve),
    Problem("pricing", "operations", pricing.Pricing, pricing.solve, lookahead=30),
    Problem("upkeep", "operations", upkeep.make, upkeep.solve, lookahead=4),
    Problem("option", "operations", option.PutOption, option.solve),
    Problem("reservoir", "operations", reservoir.Reservoir, reservoir.solve),
    Problem("cash", "operations", cash.CashMachine, cash.solve, redraw=cash.draw_withdrawals),
    Problem(
        "bidding", "operations", bidding.Bidding, bidding.solve, lookahead=40, redraw=bidding.draw_rivals
    ),
    Problem("hiring", "operations", hiring.Hiring, hiring.solve, lookahead=35),
    Problem("swing-up", "control", swing_up.make, noisy=False, lookahead=25),
    Problem("hover", "control", hover.Hover, hover.Regulator),
    Problem("sokoban", "puzzle", sokoban.Sokoban, sokoban.solve, noisy=False, lookahead=30),
    Problem("hanoi", "puzzle", hanoi.make, hanoi.solve, noisy=False, lookahead=30),
    Problem("diagnosis", "hidden", diagnosis.make, diagnosis.solve, diagnosis.Readings(), lookahead=1),
    Problem("wear", "hidden", wear.Tool, wear.solve, wear.Suspicion()),
    Problem(
        "rddl-sysadmin",
        "operations",
        partial(rddl, "SysAdmin_MDP_ippc2011", OneFluent),
        lookahead=4,
        state=RDDL_STATE,
        needs=RDDL,
    ),
    Problem(
        "or-gym-newsvendor",
        "operations",
        partial(or_gym, "newsvendor", "NewsvendorEnv"),
        needs=("or_gym_inventory",),
    ),
    Problem("minatar-breakout", "control", partial(minatar, "breakout"), lookahead=12, needs=("minatar",)),
)
