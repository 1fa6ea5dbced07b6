"""How a scored population changes its distribution: the cross-entropy method, or MPPI."""

import math

from mctsplan.native.jit import kernel
from mctsplan.search.data.populations import CROSS_ENTROPY, Population
from mctsplan.search.data.search import Search

_MOMENTUM, _KEPT_SHARE = 0.1, 0.3
"""iCEM's: the weight of the old distribution, and the share of the elites that enter the next round."""
_LISTED_MOMENTUM = 0.5
"""A few elites say little about many probabilities."""
_FEWEST_ELITES = 3


@kernel
def update(search: Search) -> float:
    """Weigh the scored candidates, and fit the distribution to them. Return their weighted mean score."""
    by_elites = search.settings.populations.rule == CROSS_ENTROPY
    count = weigh_elites(search) if by_elites else weigh_exponentially(search)
    if search.model.dimensions:
        fit_normal(search, count, by_elites)
    else:
        fit_categorical(search, count)
    search.population.kept = math.ceil(_KEPT_SHARE * count) if by_elites else 0
    return mean_score(search.population, count)


@kernel
def weigh_elites(search: Search) -> int:
    """Bring the best candidates to the front, with equal weights; return how many."""
    population = search.population
    count = round(search.settings.populations.elites * population.scored)
    count = max(count, min(_FEWEST_ELITES, population.scored // 2), 1)
    for place in range(count):
        best = place
        for other in range(place + 1, population.scored):
            best = other if population.scores[other] > population.scores[best] else best
        swap_candidates(search, place, best)
        population.weights[place] = 1 / count
    return count


@kernel
def swap_candidates(search: Search, first: int, second: int) -> None:
    population, length = search.population, search.settings.horizon
    actions, vectors, scores = population.actions, population.vectors, population.scores
    scores[first], scores[second] = scores[second], scores[first]
    for one in range(first * length, (first + 1) * length):
        other = one + (second - first) * length
        actions[one], actions[other] = actions[other], actions[one]
    length *= search.model.dimensions
    for one in range(first * length, (first + 1) * length):
        other = one + (second - first) * length
        vectors[one], vectors[other] = vectors[other], vectors[one]


@kernel
def weigh_exponentially(search: Search) -> int:
    """Weigh every candidate by exp(return / temperature), as Williams et al. (2017) do; return how many."""
    population, lowest, highest, total = search.population, math.inf, -math.inf, 0.0
    for place in range(population.scored):
        lowest, highest = min(lowest, population.scores[place]), max(highest, population.scores[place])
    scale = search.settings.populations.temperature * (highest - lowest)
    for place in range(population.scored):
        population.weights[place] = math.exp((population.scores[place] - highest) / scale) if scale else 1.0
        total += population.weights[place]
    for place in range(population.scored):
        population.weights[place] /= total
    return population.scored


@kernel
def fit_normal(search: Search, count: int, adapts_deviation: bool) -> None:
    population, cells = search.population, search.settings.horizon * search.model.dimensions
    for cell in range(cells):
        mean, variance = 0.0, 0.0
        for place in range(count):
            mean += population.weights[place] * population.vectors[place * cells + cell]
        if adapts_deviation:
            for place in range(count):
                variance += population.weights[place] * (population.vectors[place * cells + cell] - mean) ** 2
            spread = math.sqrt(variance)
            population.deviation[cell] = spread + _MOMENTUM * (population.deviation[cell] - spread)
            mean += _MOMENTUM * (population.mean[cell] - mean)
        population.mean[cell] = mean


@kernel
def fit_categorical(search: Search, count: int) -> None:
    population, length, width = search.population, search.settings.horizon, search.model.action_count
    for cell in range(length * width):
        population.probabilities[cell] *= _LISTED_MOMENTUM
    for place in range(count):
        for depth in range(length):
            cell = depth * width + population.actions[place * length + depth]
            population.probabilities[cell] += (1 - _LISTED_MOMENTUM) * population.weights[place]


@kernel
def mean_score(population: Population, count: int) -> float:
    total = 0.0
    for place in range(count):
        total += population.weights[place] * population.scores[place]
    return total
