# The public names. `__init__.py` reads this list, and loads each on first use.

from .adapters.libraries.factory import pettingzoo_env as pettingzoo_env
from .adapters.libraries.sb3 import from_sb3 as from_sb3
from .adapters.replay import Replayable as Replayable
from .algorithms.enhancements import Minimax as Minimax, Priors as Priors, Rave as Rave
from .algorithms.options import (
    Algorithm as Algorithm,
    Macros as Macros,
    Rollout as Rollout,
    Widening as Widening,
)
from .algorithms.presets import (
    alpha_beta as alpha_beta,
    auto as auto,
    beam as beam,
    determinised as determinised,
    dpw as dpw,
    flat as flat,
    gumbel as gumbel,
    ismcts as ismcts,
    nmcs as nmcs,
    nmcts as nmcts,
    nrpa as nrpa,
    open_loop as open_loop,
    pomcp as pomcp,
    pomcpow as pomcpow,
    puct as puct,
    random as random,
    uct as uct,
)
from .beliefs.belief import Belief as Belief
from .budget import Budget as Budget
from .check import check_model as check_model
from .clock import GameClock as GameClock
from .errors import (
    MctsplanError as MctsplanError,
    ProblemError as ProblemError,
    SettingError as SettingError,
    SnapshotError as SnapshotError,
)
from .experiments.comparison import Comparison as Comparison
from .experiments.recording import record as record
from .experiments.running import compare as compare
from .model.definition import State as State, compiled as compiled
from .model.environment import ModelEnv as ModelEnv
from .model.game import Game as Game
from .native import bits as bits
from .native.effort import Effort as Effort
from .native.random import Random as Random
from .planner import Planner as Planner
from .plots import (
    plot_belief as plot_belief,
    plot_convergence as plot_convergence,
    plot_root_values as plot_root_values,
    plot_tree as plot_tree,
)
from .result import SearchResult as SearchResult, SolveResult as SolveResult
from .solver import solve as solve
from .together import plan_together as plan_together

__version__: str
