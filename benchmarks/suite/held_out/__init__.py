"""The half of the suite on which nothing is tuned. Whoever works on the planner should not read it."""

from functools import partial

from ..problem import Problem, by_name
from ..third_party import RDDL, RDDL_STATE, Scalars, minatar, or_gym, rddl
from . import (
    beam,
    contractor,
    fishery,
    haulage,
    island,
    junction,
    parking,
    pegs,
    platelets,
    promotions,
    signpost,
    sliding,
    spares,
    trial,
)

PROBLEMS = by_name(
    Problem("platelets", "operations", platelets.BloodBank, platelets.solve, lookahead=4),
    Problem("junction", "operations", junction.make, junction.solve),
    Problem("island", "operations", island.Island, island.solve),
    Problem("promotions", "operations", promotions.Promotions, promotions.solve),
    Problem("fishery", "operations", fishery.make, fishery.solve),
    Problem("spares", "operations", spares.Pump, spares.solve),
    Problem("contractor", "operations", contractor.Site, contractor.solve, lookahead=24),
    Problem("haulage", "operations", haulage.Lorry, haulage.solve, lookahead=4),
    Problem("parking", "control", parking.Parking, noisy=False, lookahead=20),
    Problem("beam", "control", beam.make, lookahead=16),
    Problem("sliding", "puzzle", sliding.Sliding, sliding.solve, noisy=False, lookahead=25),
    Problem("pegs", "puzzle", pegs.Pegs, pegs.solve, noisy=False, lookahead=13),
    Problem("trial", "hidden", trial.Trial, trial.solve, trial.Evidence(), lookahead=4),
    Problem("signpost", "hidden", signpost.make, signpost.solve, signpost.Bearings()),
    Problem(
        "rddl-power",
        "operations",
        partial(rddl, "PowerGen_ippc2023", Scalars),
        lookahead=4,
        state=RDDL_STATE,
        needs=RDDL,
    ),
    Problem(
        "or-gym-echelons",
        "operations",
        partial(or_gym, "inventory_management", "InvManagementLostSalesEnv"),
        lookahead=16,
        needs=("or_gym_inventory",),
    ),
    Problem(
        "minatar-invaders",
        "control",
        partial(minatar, "space_invaders", 60),
        lookahead=12,
        needs=("minatar",),
    ),
)
