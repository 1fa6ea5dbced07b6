"""What best-first search reads and writes."""

from mctsplan.native.structs import Array, Struct, byte, f32, i32, struct

# The orders in which the frontier is expanded.
NEAREST, RICHEST, RAREST = range(3)
ORDERS = 3
# Label.reaches
ROOT, HOPE = 1, 2

COUNT_SLOTS = 1 << 16
SAMPLED_REWARDS = 101
LONGEST_WALK = 128


@struct
class Label(Struct):
    """What is known of a node besides its edges."""

    position: int  # its key without the counters
    steps_left: i32  # by the problem's own clock, in its saved state
    rarity: f32  # of its features, when it was found

    # From the last scan that listed it.
    scan: int
    gain: float  # the sum of the rewards on the best of the shortest paths to it
    depth: i32
    place: i32  # in `order`
    parent: i32
    edge: i32  # the parent's, on that path
    distance: f32  # from the nodes that lead back to the root
    reaches: byte  # ROOT, and HOPE: an end of the episode or an action that is untried


@struct
class Queued(Struct):
    """An item of a binary heap, whose lowest priority is on top."""

    priority: float
    node: int


@struct
class BestFirst(Struct):
    labels: Array[Label]  # [node]
    rewards: Array[float]  # [edge]
    feature_counts: Array[i32]  # [COUNT_SLOTS], by a hash of the feature and its value
    position_counts: Array[i32]  # [COUNT_SLOTS], in the present scan
    has_counters: bool
    position_root: int  # a node, or NONE
    steps_left: int  # by the problem's own clock, at the root
    is_due: bool  # Python must decide how to go on
    due_at: int  # steps
    is_full: bool  # a node has found no room

    # The scan of one graph.
    by_position: bool
    root: int
    horizon: int
    scan: int  # its number
    order: Array[i32]  # [count]: the nodes in reach, nearest first
    count: int
    edge_count: int
    deepest: int
    is_layered: bool  # every edge leads one level down
    open_count: int  # the nodes that have untried actions
    shares: Array[int]  # [action_count]: how many of those lie nearest by each of the root's edges
    has_traps: bool  # from some node no end of the episode can be reached
    sample: Array[float]  # [SAMPLED_REWARDS]: of the steps that lead to its nodes
    usual_reward: float  # their median

    # Expansion.
    queues: Array[Queued]  # [place, ORDERS]
    queue_lengths: Array[int]  # [ORDERS]
    turn: int
    node: int  # the one being expanded, or NONE
    trail: Array[i32]  # [node]: a path's actions

    # Dynamic programming.
    delays: int  # arrivals at a node are valued up to so many steps after the earliest
    values: Array[float]  # [delays + 1, count]
    unknown: Array[float]  # [horizon + 1]: the value of what has not been searched, at each time
    decisions: int  # in this episode
    is_patient: bool
    leader: int  # an edge of the root, or NONE
    plan: Array[i32]  # [plan_length]: actions
    plan_length: int
    plan_ends: bool

    # Checking the plan, by playing it in the graph of states.
    checked: int  # its steps so far
    state_at: int  # the node that they lead to in each graph
    position_at: int
    rewards_differ: bool
    paths_differ: bool

    # Checking the positions, by playing random walks among them like a plan.
    walks: bool
    unchecked: int  # the steps among positions that no walk has yet made up for
    time_matters: bool  # in this episode, equal positions have led different ways
