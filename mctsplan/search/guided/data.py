"""What a guided search reads and writes."""

from mctsplan.model.interface import ModelInterface
from mctsplan.native.structs import Array, Struct, f32, struct
from mctsplan.search.path import Step


@struct
class Guidance(Struct):
    """The settings."""

    any: bool
    halving: bool  # the root follows Gumbel's rule, and not PUCT
    by_policy: bool  # and so do the other nodes
    scale: float
    width: int
    noise: float
    concentration: float
    temperature: float
    mix: float  # a rollout's share in a leaf's value, beside the evaluator's
    batch: int
    samples: int  # of a node's actions, where they are vectors


@struct
class Advice(Struct):
    """What an edge has besides its returns."""

    prior: f32
    waiting: f32  # simulations through it whose leaves are still to be valued


@struct
class Entrant(Struct):
    """An edge of the root, for one decision."""

    noise: float  # a Gamma or a Gumbel variate
    appeal: float  # its prior with the noise; in a Gumbel search, as a logarithm
    turns: int  # its simulations, those that wait included
    policy: float


@struct
class Leaf(Struct):
    """The end of a simulation that waits."""

    node: int  # the one whose actions need priors, or NONE
    row: int  # in the batch, or NONE
    player: int
    depth: int  # 0 where there is nothing to back up


@struct
class Batch(Struct):
    """One call of the evaluator. Several trees may share it."""

    count: int
    evaluate: int  # a Python callable's id; it fills all below
    complain: int  # likewise; it raises, naming the number that is not valid
    observations: int  # the address of the rows that compiled models write
    row_bytes: int
    priors: Array[float]  # [row, prior_width]: probabilities; or means, and then deviations
    prior_width: int  # 0 if the evaluator gives none
    signed: int  # how many of each row may be negative
    values: Array[float]  # [row, value_width]
    value_width: int  # likewise; 1 for the player to move


@struct
class Guide(Struct):
    batch: Array[Batch]  # [1]
    asks: bool  # there is an evaluator
    advised: bool  # it gives priors
    valued: bool  # it gives values
    shared: bool  # whoever fills the batch from several trees also calls the evaluator
    due: bool  # and should do so now
    look: int  # a Python callable that adds the model's observation to the batch; or 0, and `lens` does
    lens: ModelInterface

    leaves: Array[Leaf]  # [batch]
    returns: Array[float]  # [batch, players]: from each leaf on
    count: int
    steps: Array[Step]  # the leaves' paths, one after another
    rewards: Array[float]  # [step, players]
    used: int

    entrants: Array[Entrant]  # by place among the root's edges
    entered: bool
    leader: int  # the edge to play, once the search has ended; else NONE

    # Sequential halving. A *sweep* gives each survivor one more turn.
    survivors: int
    phases: int
    phase: int
    sweeps: int  # in all phases, and so the turns that each survivor has had
    phase_began: int  # in sweeps
    served: int  # in the present sweep
    clock: float  # the share of the time that is gone
