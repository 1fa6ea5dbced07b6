"""What the search with learned values reads and writes."""

from mctsplan.native.structs import Array, Struct, f32, i16, i32, struct

BRANCHES = 3
"""The most actions that one fork compares."""
SHORT_STEPS, BRANCH_STEPS = 7, 31
"""The lengths of a short and of a long comparison. No branch is longer."""
STAGES = 3
"""Of a branch's return: the estimate after one step, a short λ-return, and the return of all its steps."""
BRANCH_ROWS = BRANCH_STEPS + 1
FORK_ROWS = BRANCHES * BRANCH_ROWS
"""A fork keeps a row for each state of each branch."""
FINE, COARSE = 4, 16
"""The steps between the knots of the two curves by which time enters the network."""


@struct
class LearningSettings(Struct):
    window: int  # the most steps that an excursion looks ahead
    across_episodes: bool


@struct
class Factor(Struct):
    """A part of an action that is chosen by itself: a dimension of a vector, or all of a listed action."""

    levels: int
    first_output: int
    last_output: int  # left out


@struct
class Network(Struct):
    """Q(features, time, action), with two hidden layers. Each set of weights has rows of `LANES` numbers."""

    # The first row of each group; those of the features come first.
    first_bias: int
    fine_knots: int
    coarse_knots: int
    hidden: int
    second_bias: int
    outputs: int  # the first is the state's value; the others are coefficients of the action basis
    rows: int

    online: Array[f32]  # what is trained
    target: Array[f32]  # lags a little, and gives the values that it is trained towards
    average: Array[f32]  # a long average, which chooses the actions
    gradient: Array[f32]
    momentum: Array[f32]
    magnitude: Array[f32]  # the mean square of the gradient
    updates: int

    factors: Array[Factor]
    factor_count: int
    level_room: int  # a multiple of LANES
    basis: Array[f32]  # [output, level_room]
    centres: Array[float]  # [feature]
    inverse_spreads: Array[float]  # [feature]
    scale: float  # the reward for which an output of 1 stands
    time_mask: int  # times are taken modulo a power of two

    activity: Array[f32]  # [FORK_ROWS + 1, 2, LANES]: the two hidden layers, for each row of a fork
    results: Array[float]  # [output]
    scores: Array[f32]  # [factor, level_room]: what each level adds to the state's value
    greedy: Array[i16]  # [factor]


@struct
class Moment(Struct):
    """What all states at one time share. The network need only learn how they differ."""

    visits: float
    gain: float  # what one step adds to the baseline
    survival: float  # the share of steps after which the episode goes on
    baseline: float
    average_baseline: float  # goes with the network's average weights


@struct
class Branch(Struct):
    length: i32
    ended: bool


@struct
class Experience(Struct):
    """The latest forks, in a ring."""

    room: int
    count: int  # of all that were ever stored
    times: Array[int]  # [fork]
    branches: Array[Branch]  # [fork, BRANCHES]; those not played have length 0
    features: Array[f32]  # [row, feature]
    levels: Array[i16]  # [row, factor]: the action played there
    rewards: Array[float]  # [row]
    legal: Array[bool]  # [row, action_count], if actions are masked
    steps: int


@struct
class Disasters(Struct):
    """The expected loss from rare disasters in a step is `size` times a log-linear frequency."""

    floor: float  # a lower reward is a disaster
    size: float  # their mean excess below the floor; 0 while none is priced
    worst: float  # of all rewards
    is_stale: bool  # one has struck since the last fit
    intercept: float
    slopes: Array[float]  # [2, feature + 1]: of each feature and the time, and of their squares
    effects: Array[float]  # [factor, level_room]
    mean_time: float
    time_spread: float


@struct
class Learning(Struct):
    network: Network
    disasters: Disasters
    experience: Experience
    moments: Array[Moment]  # [time]
    level_values: Array[float]  # [factor, level_room]: the part of a vector that each level stands for
    now: int  # the root's time
    steps_left: int
    follows_policy: bool
    root_went_on: bool  # some step from the root did not end the episode
    round_is_due: bool  # the loop has paused for Python to begin a round of comparisons

    # Training.
    owed: float  # steps that are still to be replayed
    is_scaled: bool  # the first steps have shown the sizes of features and rewards
    rescale_at: int  # in Experience.steps
    surprise: float  # the mean square of what the baseline leaves unexplained in a step
    weights: Array[float]  # [BRANCHES]
    usual_contrast: float  # the mean difference between the errors of a fork's first steps
    rare_noise: float  # what rare events add to its mean square
    errors: Array[float]  # [FORK_ROWS]

    # The excursion under way.
    is_exploring: bool
    excursion_steps: int  # the excursion ends at these counts
    excursion_simulations: int
    depth: int  # of its next fork; 0 before a new one
    reach: int  # the depth at which it ends
    temperature: float  # the noise in its choices
    exploration: float  # the chance of going on from an action other than the best
    states: Array[int]  # [2, state_words]: where the fork starts, and where the next will
    start: int  # which of the two is the former
    choices: Array[i16]  # [BRANCHES, factor]: the fork's first actions
    free_levels: Array[i16]  # [level_room]

    # The comparison of the root's candidates.
    candidates: Array[i16]  # [candidate, factor]
    candidate_count: int
    root_features: Array[f32]  # [feature]
    root_value: float
    values: Array[float]  # [candidate]
    edge_levels: Array[i16]  # [edge, factor]
    merits: Array[float]  # [candidate]: the higher, the more often it is compared with the leader
    compared: Array[int]  # [comparison, BRANCHES]: candidates
    returns: Array[float]  # [comparison, BRANCHES, STAGES]
    is_long: Array[bool]  # [comparison]
    long_share: float  # of the steps
    long_credit: float  # the steps that are due to long comparisons
    comparisons: int
    round_length: int
    keep_comparisons: int  # so many more are stored as experience
