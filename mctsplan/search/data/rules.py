"""What a rule is shown, and what the rules keep. `rules/interface.py` explains the public fields."""

from mctsplan.native.structs import Array, Struct, struct


@struct
class NodeRecord(Struct):
    visits: float
    sqrt_log_visits: float
    depth: int
    player: int
    actions: int
    exploration: float
    low: float
    value_range: float
    statistics: Array[float]
    untried_q: float  # what its untried edges show


@struct
class EdgeRecord(Struct):
    action: int
    visits: float
    inverse_sqrt_visits: float
    q: float
    value: float
    prior: float
    pending: float
    statistics: Array[float]


@struct
class RuleHandle(Struct):
    """How compiled code reaches one rule."""

    # A compiled rule: the numbers and arrays that it reads from `self`.
    parameters: Array[int]
    parameter_shapes: Array[int]

    # A Python rule: the arguments of a call, its result, and the id of a callable for each method.
    node: NodeRecord
    edge: EdgeRecord
    edge_count: int  # of Rules.edges
    argument: float
    result: float
    score: int
    prepare: int
    update: int
    edge_value: int
    node_value: int


@struct
class Credit(Struct):
    """What a child's value has added to the mean of the edge above it: visits × value."""

    visits: float
    value: float


@struct
class Rules(Struct):
    selection: RuleHandle
    backup: RuleHandle
    edges: Array[EdgeRecord]  # [edge_room]: one node's, for the methods that see them all
    edge_room: int
    node_statistics: Array[float]  # [node, node_width]
    edge_statistics: Array[float]  # [edge, edge_width]
    node_width: int
    edge_width: int
    credits: Array[Credit]  # [outcome], or [edge] in a tree without outcomes
