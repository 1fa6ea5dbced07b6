"""What the searches for the best sequence read and write."""

from mctsplan.native.structs import Array, Struct, f32, i32, struct

DEEPEST_NESTING = 6

# Sequences.kind: a simulation descends the tree, replays a sequence, varies it, gives it a new ending, or
# follows a policy
DESCENT, REPLAY, VARIATION, RESTART, ROLLOUT = range(5)


@struct
class SequenceSettings(Struct):
    effort: float  # the steps that `improve` may take for each action; 0: it is not called
    levels: int  # 0: as many as the budget allows
    iterations: int  # of a level; 0: from the budget
    width: int  # of the beam; 0: no narrowing
    rate: float
    deviations: float


@struct
class Sequence(Struct):
    actions: Array[i32]  # [length]
    vectors: Array[float]  # [length, dimensions]
    length: int
    value: float
    ends: bool  # it terminates the episode


@struct
class Sequences(Struct):
    best: Sequence
    best_place: int  # of its first action, among the root's edges
    valued: bool  # its value is from this root
    current: Sequence  # the one being varied or improved
    kind: int  # of the present simulation


@struct
class Checkpoint(Struct):
    """A point on the current sequence."""

    gain: float  # the return up to it
    weight: float  # the discount there
    rng_state: int  # of a compiled model's generator


@struct
class Checkpoints(Struct):
    stride: int  # the steps between them
    points: Array[Checkpoint]
    states: Array[int]  # [checkpoint, state_words]


@struct
class LocalSearch(Struct):
    stalled: int  # simulations since the current sequence improved
    patience: int
    shared: int  # how many of the present simulation's first actions are the current sequence's
    checkpoints: Checkpoints
    saved: int  # the last of them that lies on the current sequence


@struct
class Level(Struct):
    """One of the searches that are nested in each other. The lowest is number 0."""

    best: Sequence  # of length 0 until there is one
    depth: int  # where it stands
    done: int  # the searches below it that have ended

    # NMCS.
    action_count: int  # the legal actions at its depth
    gain: float  # the return up to its depth
    weight: float  # and the discount there

    # NRPA.
    known_codes: int  # when it began

    # Trees. A time is the share of the budget that has been used.
    began: float
    end: float
    narrowed: int  # the depths that the beam has been narrowed at
    narrowed_at: float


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
    """The levels of a nested search."""

    levels: Array[Level]  # [DEEPEST_NESTING]
    top: int
    active: int  # the lowest level under way
    ceiling: float  # the model's bound at the root

    # Trees.
    ceilings: Array[float]  # [node]: the most that a sequence through it can earn
    pinned: Array[i32]  # [depth]: the path to the active level's root, as places among each node's edges
    queue: Array[i32]  # [node]
    in_beam: Array[bool]  # [edge], while the beam is being narrowed
    chosen: Array[i32]  # [width]: the nodes that the beam keeps
    chosen_count: int
    exploration: float  # the lowest level's settings
    expand_after: int

    # NMCS.
    states: Array[int]  # [level, state_words]: where each level stands
    moves: Array[int]  # [level, action_count]: its legal actions there

    policy: Policy  # NRPA's
