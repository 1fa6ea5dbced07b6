"""Two simulations: an excursion is a chain of forks into the future, a comparison a fork at the root."""

import math

from mctsplan.native.intrinsics import address_of, copy
from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.native.structs import Array, i16
from mctsplan.search.core.expand import edge_for_vector
from mctsplan.search.core.tree import root_edge, store_visits
from mctsplan.search.data.core import NONE
from mctsplan.search.data.learning import (
    BRANCH_ROWS,
    BRANCH_STEPS,
    BRANCHES,
    FORK_ROWS,
    SHORT_STEPS,
    STAGES,
)
from mctsplan.search.data.search import Search
from mctsplan.search.learning.forks import (
    assess,
    choose_softly,
    draw_level,
    go_to_start,
    next_fork,
    play_fork,
    set_action,
)
from mctsplan.search.learning.network import action_value, forward
from mctsplan.search.learning.training import moment_at, train

_USUAL_BRANCH, _LONG_SHARE = 5, 0.04
"""The most steps in an excursion's usual branch, and the share of its forks that are long instead."""
_LEAST_REACH = 32
_MOST_EXPLORATION, _HOTTEST, _COLDEST = 0.6, 2.0, 0.002
_REPLAYS, _EARLY_REPLAYS, _EARLY_STEPS = 10, 60, 2_000
"""The steps trained on for each step of an excursion, and how many more while experience is scarce."""
_SHUFFLE = 1.7
"""The noise that is added to the candidates' merits, so that comparisons vary."""


@kernel
def play_next_fork(search: Search) -> None:
    learning, progress = search.learning, search.progress
    if not learning.is_exploring:
        compare(search)
        learning.round_is_due = learning.comparisons >= learning.round_length
    else:
        extend_excursion(search)
        has_had_its_share = progress.simulations >= learning.excursion_simulations and learning.depth == 0
        learning.round_is_due = has_had_its_share or progress.steps >= learning.excursion_steps
        progress.batch_due = learning.experience.steps >= learning.rescale_at or learning.disasters.is_stale
    progress.batch_due |= learning.round_is_due


@inlined
def begin_excursion(search: Search) -> None:
    """They range from nearly greedy to nearly random. Half of those that reach a depth reach twice it."""
    learning, rng = search.learning, search.model.rng
    learning.exploration = _MOST_EXPLORATION * rng.random()
    learning.temperature = _HOTTEST * (_COLDEST / _HOTTEST) ** rng.random()
    learning.reach = int(min(_LEAST_REACH / (1 - rng.random()), search.settings.learning.window))


@inlined
def extend_excursion(search: Search) -> None:
    learning, rng, depth = search.learning, search.model.rng, search.learning.depth
    factors, spent = learning.network.factor_count, search.progress.steps
    if depth == 0:
        begin_excursion(search)
    go_to_start(search, depth)
    assess(search, next_fork(search) * FORK_ROWS, depth)
    count = choose_rivals(search)
    if depth == 0:
        count_visit(search, learning.choices)
    # The excursion goes on from the last branch.
    taken = rng.integers(1, count) if count > 1 and rng.random() < learning.exploration else 0
    for factor in range(factors):
        here, last = taken * factors + factor, (count - 1) * factors + factor
        learning.choices[here], learning.choices[last] = learning.choices[last], learning.choices[here]
    is_long = rng.random() < _LONG_SHARE
    length = rng.integers(SHORT_STEPS + 1, BRANCH_ROWS) if is_long else rng.integers(1, _USUAL_BRANCH + 1)
    length = min(length, search.settings.learning.window - depth)
    goes_on = play_fork(search, depth, count, length, learning.returns)
    learning.depth = depth + length if goes_on and depth + length < learning.reach else 0
    learning.start = 1 - learning.start
    keep_fork(search, search.progress.steps - spent)
    if learning.is_scaled and not learning.disasters.is_stale:
        train(search)


@kernel
def choose_rivals(search: Search) -> int:
    """Fill `choices` with the best action in the state just assessed and with others; return how many.

    The logarithm of another level's rank is uniform, so near rivals are tried often and far ones at times.
    """
    learning, rng = search.learning, search.model.rng
    network, factors = learning.network, learning.network.factor_count
    choose_softly(search, learning.choices, rng.integers(2**53))
    for factor in range(factors):
        best = learning.choices[factor]
        network.scores[factor * network.level_room + best] = -math.inf
        for index in range(BRANCHES):
            learning.choices[index * factors + factor] = best
    for index in range(1, BRANCHES):
        first, closeness, changed = rng.integers(factors), rng.random(), False
        share = rng.random() ** 2
        for factor in range(factors):
            if factor == first or rng.random() < share:
                level = draw_level(search, factor, int(network.factors[factor].levels ** closeness))
                if level >= 0:
                    learning.choices[index * factors + factor], changed = level, True
                    network.scores[factor * network.level_room + level] = -math.inf
        if not changed:
            return index
    return BRANCHES


@inlined
def compare(search: Search) -> None:
    """Play the leading candidate and some that may be better."""
    learning, progress, factors = search.learning, search.progress, search.learning.network.factor_count
    full = min(BRANCHES, learning.candidate_count)
    count, spent = min(full, progress.simulation_limit - progress.simulations), progress.steps
    compared = learning.compared + learning.comparisons * BRANCHES
    for index in range(count):
        top = -math.inf
        for candidate in range(learning.candidate_count):
            merit = learning.merits[candidate] + search.model.rng.uniform(-_SHUFFLE, _SHUFFLE)
            for earlier in range(index):
                merit = -math.inf if compared[earlier] == candidate else merit
            if merit > top:
                top, compared[index] = merit, candidate
        copy(learning.choices + index * factors, learning.candidates + compared[index] * factors, factors)
    fork = next_fork(search)
    copy(
        learning.experience.features + fork * FORK_ROWS * search.model.feature_count,
        learning.root_features,
        search.model.feature_count,
    )
    is_long = learning.is_long[learning.comparisons] = learning.long_credit >= 0
    length = min(BRANCH_STEPS if is_long else SHORT_STEPS, search.settings.learning.window)
    play_fork(search, 0, count, length, learning.returns + learning.comparisons * BRANCHES * STAGES)
    learning.long_credit += (learning.long_share - is_long) * (progress.steps - spent)
    for index in range(count):
        if learning.experience.branches[fork * BRANCHES + index].length:
            count_visit(search, learning.choices + index * factors)
    learning.comparisons += count == full and not search.simulation.cut
    if learning.keep_comparisons > 0:
        learning.keep_comparisons -= progress.steps - spent
        keep_fork(search, progress.steps - spent)


@inlined
def keep_fork(search: Search, steps: int) -> None:
    learning, experience = search.learning, search.learning.experience
    experience.count, experience.steps = experience.count + (steps > 0), experience.steps + steps
    if learning.is_exploring:
        learning.owed += steps * (_REPLAYS + _EARLY_REPLAYS / (1 + experience.steps / _EARLY_STEPS))


@kernel
def count_visit(search: Search, levels: Array[i16]) -> None:
    tree, root = search.tree, search.tree.nodes[search.tree.root]
    factors = search.learning.network.factor_count
    set_action(search, levels)
    edge = edge_for_vector(search, root) if search.model.dimensions else root_edge(tree, levels[0])
    if edge != NONE:
        store_visits(tree.edges[edge], tree.edges[edge].visits + 1)
        copy(search.learning.edge_levels + edge * factors, levels, factors)
        root.visits += 1
    search.progress.simulations += 1


@entry
def assess_root(search: Search) -> None:
    """Leave the root's features in `root_features`, and its scores in the network."""
    learning, row = search.learning, next_fork(search) * FORK_ROWS
    go_to_start(search, 0)
    learning.root_value = assess(search, row, 0)
    width = search.model.feature_count
    copy(learning.root_features, learning.experience.features + row * width, width)


@entry
def write_values(search: Search) -> None:
    """Give the root's edges their values. One that is no candidate is never put above those that are."""
    learning, tree, root = search.learning, search.tree, search.tree.nodes[search.tree.root]
    network, best = learning.network, -math.inf
    for edge in range(root.first_edge, root.first_edge + root.tried):
        candidate = candidate_of(search, edge)
        tree.edges[edge].q = math.nan if candidate == NONE else learning.values[candidate]
        if candidate != NONE:
            best = max(best, learning.values[candidate])
    ceiling = best - 1e-9 * network.scale if best > -math.inf else math.inf
    forward(network, network.average, learning.root_features, learning.now, FORK_ROWS)
    for edge in range(root.first_edge, root.first_edge + root.tried):
        if math.isnan(tree.edges[edge].q):
            value = network.scale * action_value(network, learning.edge_levels + edge * network.factor_count)
            tree.edges[edge].q = min(moment_at(learning, learning.now).average_baseline + value, ceiling)


@kernel
def candidate_of(search: Search, edge: int) -> int:
    learning, factors = search.learning, search.learning.network.factor_count
    for candidate in range(learning.candidate_count):
        is_same = True
        for factor in range(factors):
            is_same &= (
                learning.candidates[candidate * factors + factor]
                == learning.edge_levels[edge * factors + factor]
            )
        if is_same:
            return candidate
    return NONE


@entry
def set_hooks(search: Search) -> None:
    search.hooks.finish = address_of(play_next_fork, search)
