"""A small neural network's weights, and what trains them."""

from mctsplan.native.structs import Array, Struct, f32, struct


@struct
class Perceptron(Struct):
    """It has two hidden layers of `LANES` rectified units. Each set of weights has rows of that length."""

    # The first row of each group; those of the inputs come first.
    first_bias: int
    hidden: int
    second_bias: int
    outputs: int
    rows: int

    online: Array[f32]  # what is trained
    target: Array[f32]  # lags behind it
    transposed: Array[f32]  # [LANES, LANES]: its hidden rows
    gradient: Array[f32]
    momentum: Array[f32]
    magnitude: Array[f32]  # the mean square of the gradient
    updates: int

    activity: Array[f32]  # [3, LANES]: the hidden layers in the last forward pass, and a row to work in
    results: Array[float]  # [output]
