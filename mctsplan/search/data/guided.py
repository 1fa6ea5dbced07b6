"""What a search that is guided by priors and an evaluator reads and writes."""

from mctsplan.model.interface import ModelInterface
from mctsplan.native.structs import Array, Struct, struct
from mctsplan.search.data.core import Step


@struct
class GuidanceSettings(Struct):
    halving: bool  # the root uses sequential halving, and not the selection rule
    scale: float
    width: int
    noise: float
    concentration: float
    temperature: float
    mix: float  # a rollout's share in a leaf's value, beside the evaluator's
    batch: int
    samples: int  # of a node's actions, where they are vectors


@struct
class Candidate(Struct):
    """An edge of the root, for one decision."""

    noise: float  # a Gamma or a Gumbel variate
    prior: float  # with Dirichlet noise
    logit: float  # the logarithm of its prior, with Gumbel noise
    turns: int  # its simulations, those that wait included
    policy: float


@struct
class Leaf(Struct):
    """The end of a simulation that waits for the evaluator."""

    node: int  # the one whose actions need priors, or NONE
    row: int  # in the batch, or NONE
    player: int
    depth: int  # 0 where there is nothing to back up


@struct
class Batch(Struct):
    """One call of the evaluator. Several trees may share it."""

    count: int
    evaluate: int  # a Python callable's id; it fills all below
    complain: int  # the id of another, which raises an error, naming the number that is not valid
    observations: int  # the address of the rows that compiled models write
    row_bytes: int
    priors: Array[float]  # [row, prior_width]: probabilities; or means, and then deviations
    prior_width: int  # 0 if the evaluator gives none
    signed: int  # how many of the first numbers of a row of priors may be negative
    values: Array[float]  # [row, value_width]
    value_width: int  # likewise; 1 for the player to move


@struct
class Guided(Struct):
    batch: Array[Batch]  # [1]
    has_evaluator: bool
    gives_priors: bool
    gives_values: bool
    shares_batch: bool  # whoever fills the batch from several trees also calls the evaluator
    observe: int  # a Python callable that adds the model's observation to the batch; or 0
    observer: ModelInterface  # where `observe` is 0, this interface writes the observation
    evaluations: Array[float]  # [node]: its own value for the player who moves, or NaN

    leaves: Array[Leaf]  # [batch]: those of the simulations that wait
    returns: Array[float]  # [batch, players]: from each leaf on
    steps: Array[Step]  # the leaves' paths, one after another
    rewards: Array[float]  # [step, players]
    step_count: int

    candidates: Array[Candidate]  # by place among the root's edges
    has_candidates: bool
    leader: int  # the edge to play, once the search has ended; else NONE

    # Sequential halving. A round gives each survivor one more turn.
    survivors: int
    phases: int
    phase: int
    rounds: int  # in all phases, and so the turns that each survivor has had
    phase_began: int  # in rounds
    served: int  # in the present round
    clock: float  # the share of the time that is gone
