"""What the enhancements read and write. A *move* here is action × players + player."""

from mctsplan.native.structs import Array, Struct, f32, i32, struct

DEEPEST_MINIMAX = 64


@struct
class GameSettings(Struct):
    """A number that is 0 turns its enhancement off."""

    solver: bool
    informed: bool  # edges have side statistics, and selection uses them
    recording: bool  # the tables need each simulation's moves

    rave_bias: float
    rave_reference: float
    prior_visits: float
    bias: float
    history: float
    urgency: float  # infinite where every action is tried before any is repeated

    decisive: bool
    greedy: float
    mast: float
    replies: int

    # The depths of minimax searches.
    rollout_depth: int
    selection_depth: int
    backup_depth: int
    greedy_depth: int
    cutoff_depth: int
    prior_depth: int  # counts only with a prior_weight
    prior_weight: float
    after: int  # the visits of an edge at which a search in selection, or for its prior, is made
    implicit: float  # the share of the minimax value in selection
    deepening: int  # alpha-beta alone, to this depth

    counts_owners: bool


@struct
class SideStatistics(Struct):
    """What is known of an edge apart from its own returns."""

    amaf_visits: f32
    amaf_sum: f32
    prior_visits: f32
    prior_sum: f32
    minimax: f32  # of the leaf values below it


@struct
class Bounds(Struct):
    """What is proven of an edge's or a node's return, for the player who moves."""

    low: float
    high: float
    distance: int  # the steps of the line that proves `low`


@struct
class MoveMean(Struct):
    visits: float
    mean: float


@struct
class Games(Struct):
    side_statistics: Array[SideStatistics]  # [edge]
    bounds: Array[Bounds]  # [edge]
    node_bounds: Array[Bounds]  # [node]
    lender: int  # GRAVE: the node whose AMAF statistics the present selection uses

    # What is learned across the whole search.
    moves: Array[i32]  # [depth]: those of the simulation under way
    returns: Array[float]  # [players]
    move_means: Array[MoveMean]  # [move]: for MAST and progressive history
    replies: Array[i32]  # a hash table of actions, by the moves that they answer
    reply_mask: int
    firsts: Array[int]  # [action]: mark × players + the first who played it
    places: Array[i32]  # [action]: its edge in the node that lends its AMAF values, if that has one
    owned: Array[float]  # [action, 2]: the simulations in which the root's player owned it, and also won
    endings: float  # the simulations counted there
    wins: float
    distance: int  # the steps that a proof stands for, where it ended the simulation
    secured: bool  # some node on the path has a move that is proven not to lose all


@struct
class TableEntry(Struct):
    """An entry in alpha-beta's transposition table."""

    key: int
    low: float
    high: float
    action: i32
    depth: i32
    search: i32  # its number; only the action holds for a later one
    guessed: i32  # whether the horizon was met below it


@struct
class Minimax(Struct):
    evaluates: bool  # the horizon is worth its leaf value, and not 0
    stopped: bool  # the budget ended the search, so its value means nothing
    scored: bool  # a reward came before the end, so a sum can reach the stake without a win
    guesses: int  # the states valued at the horizon
    leaves: int
    leaf_limit: int
    first: int  # the action to try first at the root
    states: Array[int]  # [ply, state_words]
    actions: Array[i32]  # [ply, action_count]
    scores: Array[f32]  # [ply, action_count]
    lines: Array[i32]  # [ply, DEEPEST_MINIMAX]: the best line from each ply
    lengths: Array[int]  # [ply]: of those
    value: float  # of the root's line
    killers: Array[i32]  # [ply]
    cutoffs: Array[f32]  # [move]: the history heuristic
    table: Array[TableEntry]
    table_mask: int  # 0 without a table
    number: int

    # Compiled code reads no clock: a search that outlasts its chunk calls Python, which sets `late`.
    watcher: int
    next_look: int
    late: bool
