"""Regressing a linear model of a step, and one step of the Riccati recursion over it."""

from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import kernel
from mctsplan.native.structs import Array
from mctsplan.search.data.search import Search
from mctsplan.search.feedback.numbers import clear, finite


@kernel
def scale_moments(search: Search, moments: Array[float], scales: Array[float], ridge: float) -> None:
    """Set `model` to the normal equations of a ridge regression without drift, in scaled units."""
    riccati = search.feedback.riccati
    for row in range(riccati.inputs):
        sums, scaled = moments + row * riccati.width, riccati.model + row * riccati.width
        for column in range(riccati.width):
            scaled[column] = finite(sums[column] * scales[row] * scales[column])
        scaled[row] += ridge
    clear(riccati.model + riccati.inputs * riccati.width, riccati.width)


@kernel
def step_back(search: Search, costs: Array[float]) -> None:
    """Turn the value after a step into the value of its action and features, which have quadratic costs.

    `value` holds the costs' Hessian, with the rewards' gradient as a last column. The action's rows come
    first. The model is in the outputs' columns of `model`.
    """
    riccati, size, features = search.feedback.riccati, search.model.dimensions, search.feedback.features
    inputs, width, weighted = riccati.inputs, riccati.width, riccati.weighted
    copy(riccati.next_value, riccati.value, inputs * (inputs + 1))
    after, effects = riccati.next_value + size * (inputs + 1) + size, riccati.model + inputs
    for feature in range(features):
        later = after + feature * (inputs + 1)
        later[feature] += costs[size + feature]
        for other in range(features):
            later[features] -= later[other] * effects[inputs * width + other]

    for row in range(inputs):
        effect, value = effects + row * width, riccati.value + row * (inputs + 1)
        clear(weighted, features + 1)
        for feature in range(features):
            factor, later = effect[feature] + (row == size + feature), after + feature * (inputs + 1)
            for column in range(features + 1):
                weighted[column] += factor * later[column]
        value[inputs] = effect[features] + weighted[features]
        for other in range(row + 1):
            total = weighted[other - size] if other >= size else 0.0
            for feature in range(features):
                total += weighted[feature] * effects[other * width + feature]
            value[other] = riccati.value[other * (inputs + 1) + row] = total
        value[row] += costs[row] if row < size else 0.0


@kernel
def read_action(search: Search, scales: Array[float], part: int, gains: Array[float]) -> float:
    """Read a part's gains and its best change from the solved `value`, in their own units."""
    inputs, size = search.feedback.riccati.inputs, search.model.dimensions
    solved = search.feedback.riccati.value + part * (inputs + 1)
    for feature in range(search.feedback.features):
        gains[feature] = finite(-solved[size + feature] * scales[size + feature] / scales[part])
    return finite(solved[inputs] / scales[part])


@kernel
def eliminate(matrix: Array[float], rows: int, columns: int, pivots: int) -> None:
    """Gauss–Jordan elimination of the first columns, which are positive definite, and are left undefined.

    So many first rows then hold the solution, and the others the Schur complement.
    """
    for pivot in range(pivots):
        source, count = matrix + pivot * columns + pivot + 1, columns - pivot - 1
        reciprocal = 1 / matrix[pivot * columns + pivot]
        for column in range(count):
            source[column] *= reciprocal
        for row in range(rows):
            if row != pivot:
                target, factor = matrix + row * columns + pivot + 1, matrix[row * columns + pivot]
                for column in range(count):
                    target[column] -= factor * source[column]
