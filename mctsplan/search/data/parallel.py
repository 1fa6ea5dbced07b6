"""What a thread keeps while it shares a tree."""

from mctsplan.native.structs import Struct, struct


@struct
class Worker(Struct):
    choose: int  # the hook that another extension had set, or 0
    pending_depth: int  # how many edges of the path carry its virtual loss
    locked: int  # the node whose lock it holds through a step, or NONE
