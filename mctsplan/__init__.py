"""Monte-Carlo tree search for Gymnasium environments and compiled models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mctsplan.adapters.libraries.factory import pettingzoo_env
    from mctsplan.adapters.libraries.sb3 import from_sb3
    from mctsplan.adapters.replay import Replayable
    from mctsplan.algorithms.enhancements import Minimax, Priors, Rave
    from mctsplan.algorithms.options import Algorithm, Macros, Rollout, Widening
    from mctsplan.algorithms.presets import (
        alpha_beta,
        auto,
        beam,
        determinised,
        dpw,
        flat,
        gumbel,
        ismcts,
        nmcs,
        nmcts,
        nrpa,
        open_loop,
        pomcp,
        pomcpow,
        puct,
        random,
        uct,
    )
    from mctsplan.beliefs.belief import Belief
    from mctsplan.budget import Budget
    from mctsplan.check import check_model
    from mctsplan.clock import GameClock
    from mctsplan.errors import MctsplanError, ProblemError, SettingError, SnapshotError
    from mctsplan.experiments.comparison import Comparison
    from mctsplan.experiments.recording import record
    from mctsplan.experiments.running import compare
    from mctsplan.model.definition import State, compiled
    from mctsplan.model.environment import ModelEnv
    from mctsplan.model.game import Game
    from mctsplan.native import bits
    from mctsplan.native.effort import Effort
    from mctsplan.native.random import Random
    from mctsplan.planner import Planner
    from mctsplan.plots import plot_belief, plot_convergence, plot_root_values, plot_tree
    from mctsplan.result import SearchResult, SolveResult
    from mctsplan.solver import solve
    from mctsplan.together import plan_together

# Each name loads on first use: numba and matplotlib take a second to import, and `--help` needs neither.
_HOMES = {
    "adapters.libraries.factory": ["pettingzoo_env"],
    "adapters.libraries.sb3": ["from_sb3"],
    "adapters.replay": ["Replayable"],
    "algorithms.enhancements": ["Minimax", "Priors", "Rave"],
    "algorithms.options": ["Algorithm", "Macros", "Rollout", "Widening"],
    "algorithms.presets": [
        "alpha_beta",
        "auto",
        "beam",
        "determinised",
        "dpw",
        "flat",
        "gumbel",
        "ismcts",
        "nmcs",
        "nmcts",
        "nrpa",
        "open_loop",
        "pomcp",
        "pomcpow",
        "puct",
        "random",
        "uct",
    ],
    "beliefs.belief": ["Belief"],
    "budget": ["Budget"],
    "check": ["check_model"],
    "clock": ["GameClock"],
    "errors": ["MctsplanError", "ProblemError", "SettingError", "SnapshotError"],
    "experiments.comparison": ["Comparison"],
    "experiments.running": ["compare"],
    "experiments.recording": ["record"],
    "model.definition": ["State", "compiled"],
    "model.environment": ["ModelEnv"],
    "model.game": ["Game"],
    "native.effort": ["Effort"],
    "native.random": ["Random"],
    "planner": ["Planner"],
    "plots": ["plot_belief", "plot_convergence", "plot_root_values", "plot_tree"],
    "result": ["SearchResult", "SolveResult"],
    "solver": ["solve"],
    "together": ["plan_together"],
}

__all__ = [
    "Algorithm",
    "Belief",
    "Budget",
    "Comparison",
    "Effort",
    "Game",
    "GameClock",
    "Macros",
    "MctsplanError",
    "Minimax",
    "ModelEnv",
    "Planner",
    "Priors",
    "ProblemError",
    "Random",
    "Rave",
    "Replayable",
    "Rollout",
    "SearchResult",
    "SettingError",
    "SnapshotError",
    "SolveResult",
    "State",
    "Widening",
    "alpha_beta",
    "auto",
    "beam",
    "bits",
    "check_model",
    "compare",
    "compiled",
    "determinised",
    "dpw",
    "flat",
    "from_sb3",
    "gumbel",
    "ismcts",
    "nmcs",
    "nmcts",
    "nrpa",
    "open_loop",
    "pettingzoo_env",
    "plan_together",
    "plot_belief",
    "plot_convergence",
    "plot_root_values",
    "plot_tree",
    "pomcp",
    "pomcpow",
    "puct",
    "random",
    "record",
    "solve",
    "uct",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("mctsplan")
    if name == "bits":
        return import_module("mctsplan.native.bits")
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"mctsplan.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'mctsplan' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
