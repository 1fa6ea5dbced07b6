"""What the search with feedback around its plan reads and writes."""

from mctsplan.native.structs import Array, Struct, struct
from mctsplan.search.data.populations import Noise

# Feedback.phase: the next simulation replays the plan, perturbs it at random, tries the best perturbations'
# mean, or follows the fitted gradient
REPLAY, SAMPLE, AVERAGE, ASCEND = range(4)


@struct
class Trajectory(Struct):
    features: Array[float]  # [horizon + 1, features]
    actions: Array[float]  # [horizon, dimensions]
    rewards: Array[float]  # [horizon]; the last includes any leaf value
    strays: Array[float]  # [horizon]: how unusual the state after each step is
    length: int
    status: int  # how its last step ended
    score: float


@struct
class Regulator(Struct):
    """Linear models of each step around the plan, and the feedback that follows from them.

    A step's inputs are the deviations of its action and its features. Its outputs are the change in the
    features' deviations, and its reward's deviation.
    """

    features: int
    inputs: int
    width: int  # inputs and outputs
    may_fit: bool
    sample: Array[float]  # [width]
    squares: Array[float]  # [inputs]: their recent sums
    scales: Array[float]  # [width]: the reciprocals of their deviations
    moments: Array[float]  # [horizon, inputs, width]: recent sums of products
    gains: Array[float]  # [horizon, dimensions, features]
    gradient: Array[float]  # [horizon, dimensions]

    # Work arrays.
    pooled: Array[float]  # [inputs, width]
    local: Array[float]  # [inputs, width]
    weighted: Array[float]  # [features]
    value: Array[float]  # [inputs, inputs + 1]
    next_value: Array[float]  # [inputs, inputs + 1]


@struct
class Margin(Struct):
    """The steps beyond the rewarded ones, where a plan must survive, and keep near the usual states."""

    start: int
    caution: float  # what straying costs at the horizon, as a share of the plan's mean reward
    inexperience: float  # adds to it in an episode's first decisions, before any failure can have warned
    centre: Array[float]  # [features]: the mean of recent simulated states
    scales: Array[float]  # [features]: the reciprocals of their deviations
    sums: Array[float]  # [features, 3]: their count, sum and sum of squares


@struct
class Feedback(Struct):
    plan: Trajectory
    trial: Trajectory
    leader: Trajectory  # the best of the round so far
    weights: Array[float]  # [horizon]: how far each step's own reward counts
    rate: float  # the plan's mean reward, which makes up the rest

    phase: int
    done: int  # the phase's simulations so far
    rounds: int  # in this decision
    resumes: bool  # the last decision ended with samples that no fit has used
    size: int
    start: int  # the round perturbs the steps from here
    stop: int
    lag: int  # the trial follows the plan's steps from so much earlier
    steers: bool  # its rollouts use the feedback
    checkpoint: Array[int]  # [state_words]: the state at `start`
    offsets: Array[float]  # [size + 1, horizon, dimensions]; the last row is for trials that are not random
    scores: Array[float]  # [size]
    stride: float  # along the gradient, as a root mean square share of the actions' ranges
    action: Array[float]  # [dimensions]: the mean of the rounds' first actions
    can_fail: bool  # a rollout has terminated sooner than the plan, and was the worse for it
    rough: Noise
    smooth: Noise
    regulator: Regulator
    margin: Margin
