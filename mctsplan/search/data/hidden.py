"""What the searches under hidden state read and write."""

from mctsplan.native.structs import Array, Struct, f32, i32, struct

# HistorySettings.viewpoint: nodes are told apart by what the root's player has seen, by what the player
# to move has seen, or by the whole state
OWN, EACH, WORLD = range(3)


@struct
class HistorySettings(Struct):
    viewpoint: int
    worlds: int  # under WORLD, the determinisations that are searched
    observation_k: float  # an action with n visits has at most k·n^alpha observations; k = 0: no limit
    observation_alpha: float


@struct
class Availability(Struct):
    count: f32  # the visits to its node in which the edge's action was legal
    trials: i32  # at the root: the determinisations drawn for it, legal or not


@struct
class Particle(Struct):
    """A sampled state. Those of a node form a list, from the newest to the oldest."""

    total: float  # its weight and that of all the older ones
    reward: float  # of the step that led to it
    older: i32
    jump: i32  # a much older one, so that a search takes logarithmic time (Myers 1983)
    rank: int  # how many are older


@struct
class Histories(Struct):
    keys: Array[int]  # [players]: a digest of what each has seen and done since the root
    stamps: Array[int]  # [action_count]: at least `stamp` if the action is legal in the present state
    stamp: int
    checks_legality: bool  # selection skips the actions without the stamp
    availability: Array[Availability]  # [edge]

    observations: Array[float]  # [node, observation_size]: the one that leads to it
    newest: Array[i32]  # [node]: its last particle
    particles: Array[Particle]
    particle_states: Array[int]  # [particle, state_words]
