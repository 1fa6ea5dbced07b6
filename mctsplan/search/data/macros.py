"""What macro-actions and decayed reuse read and write."""

from mctsplan.native.structs import Array, Struct, struct


@struct
class MacroSettings(Struct):
    repeat: int  # an action is held until the clock reaches a multiple of this
    continues: bool  # and then for as long as the model continues it
    own_rollouts: bool  # the model's rollouts already play macro-actions
    decay: float  # 0: the tree is kept whole, and only if there is no chance


@struct
class FirstStep(Struct):
    """The first step of one of the root's actions."""

    count: float
    reward: float  # the mean
    key: int  # of the state that it first led to


@struct
class Macros(Struct):
    clock: int  # the steps from the tree's first root to this one
    played: int  # the action that led here
    first_steps: Array[FirstStep]  # [action_count]
