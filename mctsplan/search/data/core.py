"""The tree, the simulation under way, and the progress of a search."""

from mctsplan.native.structs import Array, Struct, byte, f32, i16, i32, struct

NONE = -1
"""No node, edge or outcome."""
ENDED = -2
"""The child of an outcome that terminates the episode."""
SAMPLED = -1
"""The trace of an outcome whose probability the model did not state."""
UNLIMITED = 2**62

# Settings.final
MAX, ROBUST, MAX_ROBUST, SECURE, SEQUENCE = range(5)
# Progress.pause: why the loop returned
PAUSED, NEEDS_ROOM, AGREED = range(3)

SOONER = 1.0 - 1e-11
"""A discount too small to see. Among equal plans it prefers the sooner gain, so that none is put off."""


@struct
class Node(Struct):
    key: int
    visits: float
    first_edge: i32  # its edges are adjacent
    edge_count: i32  # 0 until a simulation leaves the node
    tried: i32  # selection chooses among so many of the first edges
    player: i16
    lock: i16  # where threads share the tree


@struct
class Edge(Struct):
    action: i32
    child: i32  # its one node, in a tree without outcomes
    first_outcome: i32  # in a tree with outcomes
    inverse_sqrt_visits: f32  # 1/√visits, kept so that selection need not compute it
    visits: float
    q: float  # its value for the player who moves


@struct
class Outcome(Struct):
    """One result of an action. Those of an edge form a linked list."""

    child: i32
    next: i32
    weight: float  # how often it was drawn
    probability: float  # an estimate, where Settings.estimates_probabilities
    stated_probability: f32  # the model's own, or 0
    trace: i32  # a digest of the `rng.outcome` draws that led to it, or SAMPLED


@struct
class Prior(Struct):
    probability: f32  # NaN until it is known
    relative: f32  # the same up to a factor, which is 1 for the likeliest of the listed actions


@struct
class RawColumn(Struct):
    """A column as bytes, so that the core can move its rows without knowing what they hold."""

    rows: Array[byte]
    row_bytes: int
    initial: Array[byte]  # [row_bytes]


@struct
class Columns(Struct):
    """All the columns of one table."""

    items: Array[RawColumn]
    count: int
    initialised: int  # the number of columns that have an initial value; they come first
    reset: int  # the number of those that get it again when a node loses its edges


@struct
class Tree(Struct):
    root: int
    nodes: Array[Node]
    edges: Array[Edge]
    outcomes: Array[Outcome]
    node_count: int
    edge_count: int
    outcome_count: int
    particle_count: int
    node_room: int
    edge_room: int
    outcome_room: int
    particle_room: int
    widest: int  # the most edges that one node can ask for
    deepest: int
    has_litter: bool  # nodes have been cut off since the last compaction
    node_columns: Columns
    edge_columns: Columns
    outcome_columns: Columns

    # Columns that exist only where the settings need them. An extension's own are in its own struct.
    vectors: Array[float]  # [edge, dimensions]
    priors: Array[Prior]  # [edge]
    closed: Array[bool]  # [edge]: it is never selected again
    pending: Array[i32]  # [edge]: the simulations through it that are not yet backed up
    rewards: Array[float]  # [outcome, players], means
    states: Array[int]  # [node, state_words]
    marks: Array[int]  # [node]: the last `mark` under which it was seen
    mark: int
    buckets: Array[i32]  # the transposition table: open addressing from a key to its node
    bucket_mask: int


@struct
class Step(Struct):
    """One step of a simulation's path through the tree."""

    node: i32
    edge: i32  # NONE within a macro-action
    outcome: i32  # in a tree with outcomes, where the step led to a node


@struct
class Simulation(Struct):
    """The simulation under way."""

    descends: bool  # it starts by going down the tree; otherwise it follows a script
    path: Array[Step]  # [depth]
    rewards: Array[float]  # [depth, players]
    room: int
    depth: int
    floor: int  # the backup stops at this depth
    length: int  # its depth at the end of the rollout
    limit: int  # the depth at which it ends
    rollout_steps: int
    leaf: int
    edge: int  # the one that selection has chosen
    added: int  # nodes
    cut: bool  # the budget ended before it did
    model_lags: bool  # it reached its leaf by stored outcomes, and the model's state is not yet there
    abandoned: bool  # another thread in the tree has failed, and may never give up its lock
    fork: Array[int]  # [state_words]: where several rollouts start
    totals: Array[float]  # [players]: of their returns


@struct
class LeaderRecord(Struct):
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
    waiting: int  # simulations that wait for their evaluation; the loop does not pause for time meanwhile
    batch_due: bool  # the loop returns, so that its caller can evaluate them
    agree_simulations: int  # from here on, stop once the most visited action is also the best
    agree_steps: int
    full: bool  # the memory cap is reached
    proven: bool  # no action or sequence is better than the best
    least: float  # proven bounds on the root's value in a game
    most: float
    distance: int  # the most steps that the proof takes
    deep_enough: bool  # a search to a given depth has reached it
    exhausted: bool  # nothing is left to expand, or there is no room to
    bounded: bool  # some simulation ran into the horizon
    low: Array[float]  # [players]: the range of the returns from this root
    high: Array[float]
    history: Array[LeaderRecord]
    history_count: int
    next_record: int  # in simulations


@struct
class Recommendation(Struct):
    """The inputs and outputs of the hooks that choose the action to play."""

    node: int
    final: int
    edge: int
    value: float


@struct
class Reroot(Struct):
    """The inputs and the work arrays of re-rooting."""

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
class Hooks(Struct):
    """The addresses of functions of the search that replace the loop's phases or add to them, or 0."""

    select: int  # the selection rule; it sets Simulation.edge
    back_up: int  # the backup rule; it turns the model's returns into those from the root

    begin: int  # starts a simulation, in place of rewinding the model
    choose: int  # expansion and selection together; it sets Simulation.edge
    follow: int  # takes the path's newest edge, and sets Simulation.leaf
    after_step: int  # of the descent
    finish: int  # in place of evaluation and backup
    resume: int  # brings a simulation that does not descend to where its rollout starts
    roll_out: int
    value_leaf: int
    before_backup: int
    after_backup: int
    best_edge: int  # sets Recommendation.edge, from its node and final
    leader: int  # may change Recommendation.edge and value, which are the root's
