"""A search as one record. Every hook takes it as its only argument."""

from mctsplan.model.interface import ModelInterface
from mctsplan.native.structs import Array, Struct, struct
from mctsplan.search.data.annealing import Annealing
from mctsplan.search.data.best_first import BestFirst
from mctsplan.search.data.core import Hooks, Outline, Progress, Recommendation, Reroot, Simulation, Tree
from mctsplan.search.data.feedback import Feedback
from mctsplan.search.data.games import Games, GameSettings, Minimax
from mctsplan.search.data.graph import Graph, GraphSettings
from mctsplan.search.data.guided import GuidanceSettings, Guided
from mctsplan.search.data.hidden import Histories, HistorySettings, Plans, Tables
from mctsplan.search.data.learning import Learning, LearningSettings
from mctsplan.search.data.macros import Macros, MacroSettings
from mctsplan.search.data.parallel import Worker
from mctsplan.search.data.populations import Population, PopulationSettings
from mctsplan.search.data.rules import Rules
from mctsplan.search.data.sequences import LocalSearch, Nest, Sequences, SequenceSettings


@struct
class Settings(Struct):
    exploration: float
    final: int
    deterministic: bool

    # The tree.
    has_outcomes: bool  # an edge leads to a list of outcomes, and not to one node
    keys_by_player: bool  # outcomes are told apart by who moves next, and not by the state
    keys_by_depth: bool  # equal states at different depths are different nodes
    transpositions: bool
    stores_states: bool  # a simulation can start from any node
    lists_every_action: bool  # a node stands for many states, so its illegal actions get edges too
    scores_untried: bool  # the selection rule is asked about untried actions too
    has_marks: bool  # these four say which optional columns of `Tree` exist
    has_priors: bool
    has_closed: bool
    has_pending: bool
    estimates_probabilities: bool
    is_shared: bool  # among threads
    depends_on_horizon: bool  # returns that end at different times cannot be compared
    timeless: bool  # values hold at any time, so the whole graph is kept for the next decision

    # Its growth.
    action_k: float  # a node with n visits has at most k·n^alpha actions; k = 0: all of them
    action_alpha: float
    outcome_k: float  # likewise for an action's outcomes
    outcome_alpha: float
    first_width: int  # the vectors that a node starts with
    expand_after: int  # the visits that an edge needs before it gets a node
    new_nodes: int  # the most that one simulation adds
    tree_depth: int

    # Simulations.
    never_descends: bool  # an extension plays them, and the core keeps no values for the next decision
    horizon: int  # the most steps in one
    rollout_steps: int
    rollouts: int  # from each leaf
    hold: float  # the longest mean time for which a rollout repeats an action
    habit: int  # the action that rollouts repeat wherever it is legal, or NONE
    ends_at_cycles: bool
    backs_up_partial: bool  # a simulation is backed up even if it was cut short or given up
    keeps_sequence: bool  # the best sequence of actions is kept, and carried to the next decision
    must_end: bool  # a sequence is an answer only if it terminates, so the first may overrun the budget

    # Those of the extensions.
    learns_policy: bool  # beside a plan with feedback
    games: GameSettings
    graph: GraphSettings
    guidance: GuidanceSettings
    hidden: HistorySettings
    learning: LearningSettings
    macros: MacroSettings
    populations: PopulationSettings
    sequences: SequenceSettings


@struct
class Search(Struct):
    model: ModelInterface
    settings: Settings
    tree: Tree
    simulation: Simulation
    progress: Progress
    hooks: Hooks
    rules: Rules
    recommendation: Recommendation
    reroot: Reroot
    outline: Outline

    # What the extensions keep. The core reads none of it.
    allowed: Array[bool]  # [action_count]: in an open-loop tree, the actions that are legal now
    truncated: Array[bool]  # [outcome]: a stored outcome that truncates the episode
    annealing: Annealing
    best_first: BestFirst
    feedback: Feedback
    games: Games
    graph: Graph
    guided: Guided
    histories: Histories
    learning: Learning
    local_search: LocalSearch
    macros: Macros
    minimax: Minimax
    nest: Nest
    population: Population
    plans: Plans
    sequences: Sequences
    tables: Tables
    worker: Worker
