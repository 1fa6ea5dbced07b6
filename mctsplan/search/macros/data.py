"""What macro-actions and decayed reuse read and write."""

from mctsplan.native.structs import Array, Struct, struct


@struct
class Stride(Struct):
    """The settings."""

    any: bool  # either of them is on
    repeat: int  # an action is held until the clock reaches a multiple of this
    continues: bool  # and then for as long as the model carries it on
    by_policy: bool  # the model's own rollouts serve
    decay: float  # 0: the tree is kept whole, where nothing is left to chance


@struct
class Opening(Struct):
    """The first step of one of the root's actions."""

    count: float
    reward: float  # the mean
    key: int  # of the state that it first led to


@struct
class Course(Struct):
    clock: int  # the steps from the first root to this one
    played: int  # the action that led here
    openings: Array[Opening]  # [action_count]
