"""What Bellman backups read and write."""

from mctsplan.native.structs import Array, Struct, f32, i32, struct


@struct
class GraphSettings(Struct):
    evaluates: bool  # a new node is evaluated, and that stands for its untried actions
    discount: float  # below 1, so that values converge on cycles


@struct
class EdgeEstimate(Struct):
    """How well the outcomes of an edge are known."""

    uncertainty: f32  # 1/√(visits + 1), or 0 once they are known exactly
    lost_reward: f32  # the mean reward of the outcomes that found no room under the memory cap
    reward_scatter: f32  # the sum of the squared differences between rewards and their outcome's mean
    reward_error: f32  # added to its rewards while the graph is resampled, and otherwise 0
    has_lost: bool


@struct
class Graph(Struct):
    values: Array[float]  # [node, players]
    evaluations: Array[float]  # [node, players]
    novelty: Array[float]  # [node]: how near it is to something little known, from 0 to 1
    transitions: Array[EdgeEstimate]  # [edge]
    seeks_novelty: bool  # the present simulation ignores values
    was_lost: bool  # its last outcome found no room

    # Value iteration.
    order: Array[i32]  # [count]: the nodes near the root, nearest first
    count: int
    depth: int  # of the last of them
    cost: int  # their edges and outcomes
    cost_limit: int
    older: Array[float]  # [node, players]: the values with one step fewer to go
    newer: Array[float]  # [node, players]
    floor: Array[float]  # [players]: what a node with untried actions is taken to be worth
    step_cost: Array[float]  # [players]: the mean reward, where it is negative
    rounds: int  # still to do in this call

    # Settling.
    samples: float  # the visits of the listed edges whose outcomes are only estimated
    resamples: bool  # draw their estimates anew; otherwise restore them
