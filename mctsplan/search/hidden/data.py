"""What the searches under hidden state read and write."""

from mctsplan.native.structs import Array, Struct, f32, i32, struct

# Uncertainty.outlook: what tells nodes apart
OWN, EACH, WORLD = range(3)


@struct
class Uncertainty(Struct):
    """The settings."""

    any: bool
    outlook: int  # what the root's player has seen; what the player to move has; or the whole state
    worlds: int  # under WORLD, the deals that are searched
    observation_k: float  # an action with n visits has at most k·n^alpha observations; k = 0: no limit
    observation_alpha: float
    prefers: bool  # the model's priors steer exploration


@struct
class Offer(Struct):
    available: f32  # the visits to its node in which the edge's action was legal
    appeal: f32  # its share of the exploration that the most preferred action gets
    trials: i32  # at the root: the deals made for it, those in which it was not legal included


@struct
class Particle(Struct):
    """One of a node's, which form a list from the newest to the oldest."""

    total: float  # its weight and that of all the older ones
    reward: float  # of the step that led to it
    older: i32
    jump: i32  # a much older one, so that a search takes logarithmic time (Myers 1983)
    rank: int  # how many are older


@struct
class Histories(Struct):
    keys: Array[int]  # [players]: a digest of what each has seen and done since the root
    stamps: Array[int]  # [action_count]: `stamp`, where the action is legal in the present state
    stamp: int
