"""Everything that a search reads and writes."""

import math

from mctsplan.model.interface import ModelInterface
from mctsplan.native.structs import Array, Struct, f32, i16, i32, struct
from mctsplan.search.games.data import Bounds, Enhancements, Hint, Minimax, Tables
from mctsplan.search.guided.data import Advice, Guidance, Guide
from mctsplan.search.hidden.data import Histories, Offer, Particle, Uncertainty
from mctsplan.search.macros.data import Course, Stride
from mctsplan.search.parallel.data import Crowd
from mctsplan.search.path import Step
from mctsplan.search.single.data import Climb, Nest

NONE = -1
"""No node, edge or outcome."""
ENDED = -2
"""The child of an outcome that terminates the episode."""
SAMPLED, CUT_OFF = -1, -2
"""The traces of an outcome without stated chance, and of a stored one that truncates the episode."""
CLOSED = -math.inf
"""As an edge's radius, it keeps every selection rule away."""
UNLIMITED = 2**62

# Settings.selection
EVEN, UCB1, UCB1_TUNED, SP_MCTS = range(4)
# Settings.backup
MEAN, BELLMAN, BEST, GREEDY = range(4)
# Settings.children: what tells an action's children apart
BY_ACTION, BY_STATE, BY_PLAYER = range(3)
# Settings.final
MAX, ROBUST, MAX_ROBUST, SECURE, SEQUENCE = range(5)
# Settings.family: what fills the loop's slots
PLAIN, TREES, NMCS, NRPA = range(4)
# Walk.kind: down the tree; or along a sequence as it is, varied, or with a new ending; or by a policy
DESCENT, REPLAY, VARIATION, RESTART, ROLLOUT = range(5)
# Progress.pause: why the loop returned
PAUSED, CRAMPED, AGREED = range(3)

SOONER = 1.0 - 1e-11
"""A discount too small to see. Among equal plans it prefers the sooner gain, so that none is put off."""


@struct
class Settings(Struct):
    selection: int
    exploration: float
    backup: int
    final: int
    children: int
    transpositions: bool
    deterministic: bool
    recheck: bool  # a node stands for many states, whose legal actions differ
    action_k: float  # a node with n visits has at most k·n^alpha actions; k = 0: all of them
    action_alpha: float
    outcome_k: float  # likewise for an action's outcomes
    outcome_alpha: float
    new_nodes: int  # the most that one simulation adds
    tree_depth: int
    horizon: int  # the most steps in one simulation
    rollout_steps: int
    rollouts: int  # from each leaf
    hold: float  # the longest mean time for which a rollout repeats an action
    estimates: bool  # Bellman backups value a node's untried actions by its evaluation
    graph_discount: float  # below 1, so that Bellman backups converge on cycles
    ripeness: int  # the visits that an edge needs before it gets a node
    habit: int  # the action that rollouts repeat wherever it is legal, or NONE
    games: Enhancements
    hidden: Uncertainty
    macros: Stride
    guide: Guidance

    # Searches for the best sequence.
    family: int
    must_end: bool  # a sequence is an answer only if it terminates, so the first may overrun the budget
    effort: float  # the steps that `improve` may take for each action; 0: it is not called
    levels: int  # 0: as many as the budget allows
    iterations: int  # of a level; 0: from the budget
    width: int  # of the beam; 0: no narrowing
    rate: float
    deviations: float


@struct
class Node(Struct):
    key: int
    visits: float
    first_edge: i32  # its edges are adjacent, the tried ones first
    edge_count: i32  # 0 until a simulation leaves the node
    tried: i32
    player: i16
    lock: i16  # where threads share the tree


@struct
class Edge(Struct):
    action: i32
    child: i32  # a node where children go BY_ACTION, else the first of its outcomes
    visits: float
    value: float  # for the player who moves: the mean, expected or best return
    squares: f32  # the sum of squared deviations of the returns; under Bellman backups, see `count_lost`
    radius: f32  # 1/√visits; under Bellman backups, 0 once its outcomes are known exactly


@struct
class Outcome(Struct):
    child: i32
    next: i32
    weight: float  # how often it was drawn
    probability: float  # the estimate that Bellman backups use
    chance: f32  # the probability that the model stated, or 0
    trace: i32  # which explicit outcomes led to it; or SAMPLED, or CUT_OFF


@struct
class Tree(Struct):
    root: int
    nodes: Array[Node]
    edges: Array[Edge]
    outcomes: Array[Outcome]
    node_count: int
    edge_count: int
    outcome_count: int
    node_room: int
    edge_room: int
    outcome_room: int
    particle_count: int
    particle_room: int
    widest: int  # the most edges that one node can ask for
    deepest: int

    # Columns that exist only where the settings use them.
    vectors: Array[float]  # [edge, dimensions]
    rewards: Array[float]  # [outcome, players], means
    states: Array[int]  # [node, state_words]
    values: Array[float]  # [node, players]
    estimates: Array[float]  # [node, players]
    novelty: Array[float]  # [node]: how near it is to something little known, from 0 to 1
    ceilings: Array[float]  # [node]: the most that a sequence through it can earn
    hints: Array[Hint]  # [edge]
    bounds: Array[Bounds]  # [edge]
    node_bounds: Array[Bounds]  # [node], once it has tried an edge
    offers: Array[Offer]  # [edge]
    advice: Array[Advice]  # [edge]
    guesses: Array[float]  # [node]: its own evaluation for the player who moves, or NaN
    percepts: Array[float]  # [node, percept_size]: the observation that leads to it
    newest: Array[i32]  # [node]: its last particle
    particles: Array[Particle]
    particle_states: Array[int]  # [particle, state_words]
    queue: Array[i32]  # [node]
    marks: Array[int]  # [node]: the last `mark` under which it was seen
    mark: int
    slots: Array[i32]  # open addressing from a key to its node
    slot_mask: int


@struct
class Walk(Struct):
    """The simulation under way."""

    kind: int
    seeking: bool  # it heads for novelty and ignores values
    path: Array[Step]  # [depth]
    rewards: Array[float]  # [depth, players]
    room: int
    depth: int
    length: int  # its depth at the end of the rollout
    limit: int  # the depth at which it ends
    rollout_steps: int
    shared: int  # how many of its first actions are the current sequence's
    leaf: int
    edge: int  # the one that the slot `choose` picked
    added: int
    lost: bool  # its last step had an outcome for which the graph has no room
    cut: bool  # the budget ended before it did
    absent: bool  # it came to its leaf by stored outcomes, and the model has not followed yet
    allowed: Array[bool]  # [action_count]
    fork: Array[int]  # [state_words]: where several rollouts start
    totals: Array[float]  # [players]: of their returns


@struct
class Mark(Struct):
    """The leading action at one moment of the search."""

    simulations: int
    place: int
    value: float


@struct
class Progress(Struct):
    simulations: int
    steps: int
    simulation_limit: int
    step_limit: int
    pause_at: int  # steps at which `run` returns to Python
    pause: int
    agree_simulations: int  # from here on, stop once the most visited action is also the best
    agree_steps: int
    full: bool  # the memory cap is reached
    proven: bool  # no action or sequence is better than the best
    least: float  # what is proven of the root's value in a game
    most: float
    distance: int  # the most steps that the proof takes
    deep_enough: bool  # alpha-beta has reached its depth
    bounded: bool  # some simulation ran into the horizon
    low: Array[float]  # [players]: the range of the returns from this root
    high: Array[float]
    history: Array[Mark]
    history_count: int
    next_mark: int


@struct
class Sweep(Struct):
    """Value iteration over the graph."""

    order: Array[i32]  # [count]: the nodes near the root, nearest first
    count: int
    depth: int  # of the last of them
    cost: int  # their edges and outcomes
    cost_limit: int
    older: Array[float]  # [node, players]: the values with one step fewer to go
    newer: Array[float]  # [node, players]
    floor: Array[float]  # [players]: what a node with untried actions is taken to be worth
    toll: Array[float]  # [players]: the mean reward, where it is negative
    rounds: int  # still to do in this call


@struct
class Move(Struct):
    """Re-rooting."""

    key: int  # of the new root
    nearest: int  # the depths between which to look for it
    farthest: int
    edge_limit: int  # the most edges and outcomes to keep
    queue: Array[i32]  # [node]
    nodes: Array[i32]  # [node]: its new index, or NONE
    edges: Array[i32]  # [edge]
    outcomes: Array[i32]  # [outcome]


@struct
class Row(Struct):
    """An edge in the outline of the tree."""

    parent: int  # the row above it, or NONE under the root
    edge: int
    player: int
    visits: float
    value: float
    outcome: int  # which of its parent's outcomes it is played in
    probability: float  # of that outcome


@struct
class Outline(Struct):
    """The part of the tree that a result keeps."""

    rows: Array[Row]
    row_count: int
    row_room: int
    leader: int  # the row of the action to play
    line: Array[i32]  # the edges of the principal variation
    line_length: int
    line_room: int


@struct
class Slots(Struct):
    """The addresses of functions that replace the loop's phases or add to them, or 0."""

    begin: int  # before the descent
    choose: int  # expansion and selection
    follow: int  # takes the path's newest edge, and sets the walk's leaf
    examine: int  # after each step of the descent
    conclude: int  # all that follows the descent
    resume: int  # brings a simulation that is no descent to where its script departs
    roll_out: int
    value_leaf: int
    learn: int  # before the backup
    back_up: int


@struct
class Search(Struct):
    model: ModelInterface
    settings: Settings
    tree: Tree
    walk: Walk
    climb: Climb
    nest: Nest
    progress: Progress
    sweep: Sweep
    move: Move
    outline: Outline
    tables: Tables
    minimax: Minimax
    histories: Histories
    course: Course
    guide: Guide
    crowd: Crowd
    slots: Slots
