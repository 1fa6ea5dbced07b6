"""What a simulation's path through the tree is made of."""

from mctsplan.native.structs import Struct, i32, struct


@struct
class Step(Struct):
    node: i32
    edge: i32  # NONE within a macro-action
