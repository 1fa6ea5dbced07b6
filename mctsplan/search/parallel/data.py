"""What a thread keeps while it shares a tree."""

from mctsplan.native.structs import Array, Struct, struct


@struct
class Crowd(Struct):
    choose: int  # the slot that the enhancements had filled, or 0
    losses: Array[float]  # [depth]: the virtual loss on each edge of the path
    pending: int  # how many of them stand
    locked: int  # the node whose lock it holds through a step, or NONE
    abandoned: bool  # another thread has failed, and may never give up its lock
