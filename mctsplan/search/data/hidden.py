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
    halves: bool  # the root's actions are compared by sequential halving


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
class Rounds(Struct):
    """How sequential halving stands."""

    rounds: int  # those that are finished
    served: int  # the actions that have had their trial in the present one
    contenders: float  # how many get one
    leader: int  # the best edge at the end of the last
    time_used: float  # the share of a budget of seconds that is gone


@struct
class Histories(Struct):
    keys: Array[int]  # [players]: a digest of what each has seen and done since the root
    stamps: Array[int]  # [action_count]: at least `stamp` if the action is legal in the present state
    stamp: int
    checks_legality: bool  # selection skips the actions without the stamp
    availability: Array[Availability]  # [edge]
    default_action: int  # what a rollout would play now, if that is known; or NONE
    halving: Rounds

    observations: Array[float]  # [node, observation_size]: the one that leads to it
    newest: Array[i32]  # [node]: its last particle
    particles: Array[Particle]
    particle_states: Array[int]  # [particle, state_words]


@struct
class Index(Struct):
    """Numbers keys from 0, in the order in which they are met."""

    keys: Array[int]  # [room]
    buckets: Array[i32]  # [mask + 1]: open addressing from a key to 1 + its number
    mask: int
    count: int
    room: int


@struct
class Pair(Struct):
    """What is known of an action in a state."""

    samples: float
    reward: float  # their mean
    last_samples: float  # those in an episode's last step, which are kept apart
    last_reward: float
    use: float  # how much the last plans relied on it
    varies: bool  # its samples have differed
    went_on: bool  # the newest did not end the episode


@struct
class Witness(Struct):
    """A pair's latest sample that showed something new. It is played again from other states of the row."""

    is_set: bool
    seed: int
    reward: float
    outcome: int  # or ENDED
    lowest: float  # of the rewards of all the pair's samples
    highest: float
    has_ended: bool  # one of them has ended the episode


@struct
class Transition(Struct):
    """A result of a pair, unless that ended the episode."""

    pair: i32
    state: i32
    observation: i32
    weight: float  # how often it was seen; in `Plans`, its probability


@struct
class Tables(Struct):
    """A model of the problem, learned from simulated steps."""

    states: Index
    observations: Index
    outcomes: Index
    pairs: Array[Pair]  # [state, action]
    transitions: Array[Transition]  # [outcome]
    witnesses: Array[Witness]  # [state, action, 2]: the second is for an episode's last step
    checks: bool  # fields are left out, and the same random numbers should give the same in all of a row
    is_refuted: bool  # they have not
    seed: int
    simulations: int
    steps: int
    longest: int  # the most steps that a simulation took
    lost: int  # the steps that found no room, or contradicted the abstraction
    belief: Array[float]  # [state]: how many of the root's particles are in it
    counted: int
    most_counted: int  # beyond these they would repeat, or add little
    particles: int  # how many to count next


@struct
class Plans(Struct):
    """Conditional plans in the learned model. A level holds those for so many steps."""

    states: int
    starts: Array[int]  # [pair + 1]: where its transitions begin
    transitions: Array[Transition]
    rewards: Array[float]  # [2, pair]: in the last level, and in all others
    depth: int
    levels: int  # how many are filled
    room: int
    values: Array[float]  # [level, state, room]: a plan's expected return from each state, its alpha vector
    actions: Array[int]  # [level, room]: its first action
    counts: Array[int]  # [level]
    informed: Array[float]  # [level, state]: the value if the state were observed
    beliefs: Array[float]  # [level, state]: those of the present trial
    weights: Array[float]  # [state]
    scores: Array[float]  # [observation, room]: what each plan would earn after it
    choices: Array[int]  # [observation]: the best of those, or NONE
    met: Array[int]  # [observation]: those that have a choice
    met_count: int
    trials: int
    level: int  # the next that the present trial backs up, or 0 between trials
    work: int  # about how many multiplications have been done
    work_limit: int
    is_done: bool
