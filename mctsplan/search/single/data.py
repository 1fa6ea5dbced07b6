"""What the searches for the best sequence read and write."""

from mctsplan.native.structs import Array, Struct, f32, i32, struct

CHECKPOINTS = 24
DEEPEST_NESTING = 6


@struct
class Sequence(Struct):
    actions: Array[i32]  # [length]
    vectors: Array[float]  # [length, dimensions]
    length: int
    value: float
    ends: bool  # it terminates the episode


@struct
class Climb(Struct):
    """Local search among sequences of actions."""

    best: Sequence
    edge: int  # its first action's place among the root's edges
    valued: bool  # its value is from this root
    current: Sequence  # the one being varied
    stalled: int  # simulations since that improved
    patience: int

    # Checkpoints along the current sequence spare a variation the steps that it shares.
    stride: int
    saved: int
    states: Array[int]  # [CHECKPOINTS, state_words]
    returns: Array[float]  # [CHECKPOINTS]: up to each
    weights: Array[float]  # [CHECKPOINTS]: the discount there
    luck: Array[int]  # [CHECKPOINTS]: the state of a compiled model's generator


@struct
class Level(Struct):
    """One of the searches that are nested in each other. The lowest is number 0."""

    best: Sequence  # of length 0 until there is one
    depth: int  # where it stands
    done: int  # the searches that it has started below it
    count: int  # NMCS: the actions to try at its depth; NRPA: the codes known when it began
    gain: float  # NMCS: the return up to its depth
    weight: float  # and the discount there
    since: float  # trees: the share of the budget that was used when it began, or was last narrowed
    end: float  # and that at which it ends
    narrowed: int  # the depths that have been


@struct
class Policy(Struct):
    slots: Array[i32]  # [2·room]: open addressing from a code to its number
    slot_mask: int
    codes: Array[int]  # [room]
    weights: Array[f32]  # [level, room]
    before: Array[f32]  # [room]: the weights as they were when the present adaptation began
    count: int
    room: int


@struct
class Nest(Struct):
    levels: Array[Level]  # [DEEPEST_NESTING]
    top: int
    active: int  # the lowest level under way
    ceiling: float  # the model's bound at the root

    pinned: Array[i32]  # [depth]: the path to the active level's root, as places among each node's edges
    chosen: Array[i32]  # [width]: the nodes that the beam keeps
    chosen_count: int
    litter: bool  # nodes have been cut off since the last compaction
    exploration: float  # the lowest level's settings
    ripeness: int

    states: Array[int]  # [level, state_words]: where each level of NMCS stands
    moves: Array[int]  # [level, action_count]: its legal actions there
    policy: Policy
