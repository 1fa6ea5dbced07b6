"""What the searches over populations of plans read and write."""

from mctsplan.native.structs import Array, Struct, i32, struct

# PopulationSettings.rule
CROSS_ENTROPY, PATH_INTEGRAL = range(2)


@struct
class PopulationSettings(Struct):
    rule: int
    size: int  # 0: from the budget
    noise: float  # the first deviation of a vector's parts, as a share of half their range
    beta: float  # the noise's power falls as frequency^−beta
    elites: float  # their share of the population
    temperature: float  # as a share of the range of a round's returns


@struct
class Noise(Struct):
    """Gaussian noise that is correlated in time."""

    filter: Array[float]  # [2·length]: its impulse response, twice over
    length: int
    drawn: Array[float]  # [length]


@struct
class Population(Struct):
    """One round's candidate plans, and the distribution that they are drawn from."""

    size: int
    scored: int
    kept: int  # the first candidates are the last round's best, and are not drawn anew
    rounds: int  # completed in this decision
    actions: Array[i32]  # [size, horizon]
    vectors: Array[float]  # [size, horizon, dimensions]
    scores: Array[float]  # [size]
    weights: Array[float]  # [size]

    mean: Array[float]  # [horizon, dimensions]
    deviation: Array[float]  # [horizon, dimensions]
    probabilities: Array[float]  # [horizon, action_count]
    noise: Noise
