"""What the search with feedback around its plan reads and writes."""

from mctsplan.native.structs import Array, Struct, f32, struct
from mctsplan.search.data.perceptron import Perceptron
from mctsplan.search.data.populations import Noise

# Feedback.phase: the next simulation replays the plan, perturbs it at random, tries the best perturbations'
# mean, follows the fitted gradient, tries the learned policy, tries a regulator, or races one of those two
REPLAY, SAMPLE, AVERAGE, ASCEND, PRACTISE, REGULATE, RACE = range(7)
# What reacts to the state in a rollout: nothing, the local models' gains, the policy, the best regulator,
# or a regulator on trial
STEERINGS = OPEN_LOOP, GAINS, POLICY, REGULATOR, DESIGN = range(5)
RECENT_STEPS = 600


@struct
class Trajectory(Struct):
    features: Array[float]  # [horizon + 1, features]
    actions: Array[float]  # [horizon, dimensions]
    rewards: Array[float]  # [horizon]; the last includes any leaf value
    length: int
    status: int  # how its last step ended
    score: float


@struct
class Riccati(Struct):
    """Work arrays for linear models of a step.

    Such a model's inputs are an action and features. Its outputs are the change in the features, and the
    reward. All are deviations from some reference.
    """

    inputs: int
    width: int  # inputs and outputs
    may_fit: bool
    sample: Array[float]  # [width]
    model: Array[float]  # [inputs + 1, width]; the last row is the features' drift
    weighted: Array[float]  # [features + 1]
    value: Array[float]  # [inputs, inputs + 1]
    next_value: Array[float]  # [inputs, inputs + 1]


@struct
class LocalModels(Struct):
    """A linear model of each step around the plan, and the feedback that follows from them."""

    squares: Array[float]  # [inputs]: their recent sums
    scales: Array[float]  # [width]: the reciprocals of their deviations
    costs: Array[float]  # [inputs]
    moments: Array[float]  # [horizon, inputs, width]: recent sums of products
    pooled: Array[float]  # [inputs, width]: the model of all steps
    gains: Array[float]  # [horizon, dimensions, features]
    gradient: Array[float]  # [horizon, dimensions]


@struct
class Regulator(Struct):
    """Linear feedback that is the same at all times."""

    steps: int  # that it has learned from
    recent: Array[float]  # [RECENT_STEPS, width], a ring
    safeties: Array[float]  # [RECENT_STEPS]: lower just before a fall
    weights: Array[float]  # [RECENT_STEPS]
    means: Array[float]  # [width]
    scales: Array[float]  # [width]
    moments: Array[float]  # [inputs, width]: sums of products, about the means

    terms: int  # of a quadratic fit to the rewards; 0 if there would be too many
    products: Array[float]  # [terms + 1]
    equations: Array[float]  # [terms, terms + 1]
    curvature: Array[float]  # [inputs, inputs + 1]: the fit's negative Hessian, and its gradient

    costs: Array[float]  # [inputs], on trial; an input without a cost is left out of the model
    gains: Array[float]  # [dimensions, features + 1], on trial; the last column is a constant
    best_costs: Array[float]
    best_gains: Array[float]
    best_score: float  # in this round
    failed_rescues: int  # rounds in a row that left the plan failing
    idle_rounds: int  # and that did not improve a plan that does not fail
    has_helped: bool  # in this round


@struct
class Stretches(Struct):
    """The latest stretches of a few steps, in a ring."""

    room: int
    count: int  # of all that were ever stored
    numbers: Array[f32]  # [room, width]: the features, the action, and the features at the end
    outcomes: Array[float]  # [room, 2]: the return, and the discount of what follows it


@struct
class ActorCritic(Struct):
    actor: Perceptron  # features → action
    critic: Perceptron  # features and action → value
    twin: Perceptron  # a second critic
    experience: Stretches
    discount: float
    span: int  # the steps of a stretch
    replays: float  # of stored stretches, for each simulated step; 0 if nothing is learned
    owed: float

    centres: Array[float]  # [features]
    variances: Array[float]  # [features]
    inverse_spreads: Array[float]  # [features]
    level: float  # the value for which a critic's output of 0 stands
    scale: float  # and what an output of 1 adds
    inputs: Array[f32]  # [features + dimensions]
    slopes: Array[float]  # [dimensions]
    agreement: float  # of late, between what the critics foretold and what rollouts found


@struct
class Effect(Struct):
    """What a kind of round has lately done for the plan's score."""

    gain: float
    steps: float


@struct
class Feedback(Struct):
    features: int
    plan: Trajectory
    trial: Trajectory
    leader: Trajectory  # the best of the round so far
    first_seen: int  # 1 while the root has no features, as before an environment's first step; else 0
    steps_beyond: int  # of the episode, after the horizon
    rate: float  # the plan's mean reward
    sure_rate: float  # about the least that a step of a lasting plan has earned, and at least 0
    has_lasted: bool  # some plan did not terminate
    can_fail: bool  # a rollout has terminated sooner than the plan, and was the worse for it

    phase: int
    done: int  # the phase's simulations so far
    rounds: int  # that perturbed the plan in this decision
    is_new: bool  # the episode's first round of fitting is still to end
    resumes: bool  # the last decision ended with samples that no fit has used
    size: int
    start: int  # the round changes the steps from here
    checkpoint: Array[int]  # [state_words]: the state at `start`
    checkpoint_stream: int  # that of `env_rng` there
    steering: int
    follows_plan: bool  # if not, the steering alone chooses the actions
    tail: int  # the steering that lengthens the plan
    offsets: Array[float]  # [size + 1, horizon, dimensions]; the last row is for trials outside SAMPLE
    scores: Array[float]  # [size]
    stride: float  # along the gradient, as a root mean square share of the actions' ranges
    action: Array[float]  # [dimensions]: the mean of the rounds' first actions
    rough: Noise
    smooth: Noise

    fitting: Effect
    practice: Effect
    practice_share: float  # of the steps
    races: bool  # there is chance, and the budget has room for races
    leads: Array[float]  # [steering]: under chance, its mean points in recent races

    riccati: Riccati
    local: LocalModels
    regulator: Regulator
    learner: ActorCritic
