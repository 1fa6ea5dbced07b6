"""What simulated annealing reads and writes."""

from mctsplan.native.structs import Array, Struct, i32, struct
from mctsplan.search.data.sequences import Checkpoints

CHECKPOINTS = 64

# How a move changes the sequence.
SHIFT, ROTATE, SWAP, REVERSE, REPLACE, INSERT, DELETE, REDRAW = range(8)
EDITS = 8
# What it does about an action that has become illegal.
SUBSTITUTE, DEFER, SKIP = range(3)
REPAIRS = 3

# Annealing.stage
BEAM_TRIAL, ANNEALING_TRIAL, BEAM, ANNEALING, POLISHING = range(5)


@struct
class Move(Struct):
    """The recent record of one edit with one repair."""

    gain: float
    cost: float  # in steps
    odds: float  # of it and all before it


@struct
class Annealing(Struct):
    stage: int
    began: float  # the shares of the budget between which the stage runs
    end: float
    beam_value: float  # the best of each trial
    own_value: float
    has_start: bool  # the stage has a current sequence

    tried: int  # moves in this stage
    temperature: float  # 0 until a move has done worse
    hot: float  # the shares of the worse sequences that are accepted at first and at last
    cold: float
    moves: Array[Move]  # [EDITS · REPAIRS]
    move_count: int

    checkpoints: Checkpoints
    keys: Array[int]  # [CHECKPOINTS]: of a Python model's states there

    # The move under way.
    first: int  # the first place that it changes
    rejoins_at: int  # the place from which it has the current actions again, or UNLIMITED
    length: int  # of its script
    waiting: Array[i32]  # [horizon]: the script's actions, while it is being repaired
    marks: Array[int]  # [action_count]: the last `mark` at which each was legal
    mark: int

    # Early rejection. Each has an item for the changed stretch, and one for what follows it.
    lags: Array[float]  # how far this move has been below what would be accepted
    slacks: Array[float]  # how far few moves have been, that were accepted in the end
