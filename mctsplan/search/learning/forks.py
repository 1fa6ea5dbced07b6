"""Forks: a few actions tried in one state under the same random numbers, each followed by the best known."""

import math

from mctsplan.model.interface import (
    GOING,
    HALTED,
    TERMINATED,
    invoke,
    load_state,
    rewind,
    save_state,
    seed_steps,
)
from mctsplan.native.bits import mix
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import inlined, kernel
from mctsplan.native.structs import Array, i16
from mctsplan.search.core.step import step_within_budget
from mctsplan.search.data.learning import BRANCH_ROWS, BRANCHES, FORK_ROWS, SHORT_STEPS, STAGES
from mctsplan.search.data.search import Search
from mctsplan.search.learning.disasters import priced_reward
from mctsplan.search.learning.network import find_greedy, forward
from mctsplan.search.learning.training import moment_at

_TRACE_DECAY = 0.85
"""The λ of a branch's return."""


@inlined
def next_fork(search: Search) -> int:
    """The place in the ring that the fork under way fills."""
    return search.learning.experience.count % search.learning.experience.room


@kernel
def go_to_start(search: Search, depth: int) -> None:
    learning, model = search.learning, search.model
    if depth:
        load_state(model, learning.states + learning.start * model.state_words)
        model.status = GOING
    else:
        rewind(model)


@kernel
def assess(search: Search, row: int, depth: int) -> float:
    """Store the model's present state in a row, find the best action there, and return the state's value."""
    learning, model = search.learning, search.model
    network, experience = learning.network, learning.experience
    features, legal = (
        experience.features + row * model.feature_count,
        experience.legal + row * model.action_count,
    )
    invoke(model, model.describe)
    for index in range(model.feature_count):
        features[index] = model.features[index]
    if model.masked:
        invoke(model, model.list_legal)
        for action in range(model.action_count):
            legal[action] = False
        for place in range(model.legal_count):
            legal[model.legal[place]] = True
    forward(network, network.average, features, learning.now + depth, FORK_ROWS)
    value = find_greedy(network, legal, model.masked)
    return moment_at(learning, learning.now + depth).average_baseline + network.scale * value


@kernel
def set_action(search: Search, levels: Array[i16]) -> None:
    model, learning = search.model, search.learning
    model.action = levels[0]
    for part in range(model.dimensions):
        model.vector[part] = learning.level_values[part * learning.network.level_room + levels[part]]


@kernel
def play_fork(search: Search, depth: int, count: int, length: int, returns: Array[float]) -> bool:
    """Play the first `count` of the `choices`, for `length` steps each. Return whether play can go on.

    `assess` must have filled the fork's first row. Excursions go on from the last branch that has not ended.
    """
    learning, model, fork = search.learning, search.model, next_fork(search)
    experience, scenario, goes_on = learning.experience, model.rng.integers(2**53), False
    experience.times[fork] = learning.now + depth
    for index in range(BRANCHES):
        experience.branches[fork * BRANCHES + index].length = 0
    for index in range(count):
        if search.simulation.cut:
            break
        seed_steps(model, mix(scenario - 1))  # for what the model draws in advance
        go_to_start(search, depth)
        play_branch(search, index, depth, length, scenario, returns + STAGES * index)
        is_alive = not experience.branches[fork * BRANCHES + index].ended
        if learning.is_exploring and is_alive and (index == count - 1 or not goes_on):
            slot = 1 - learning.start
            save_state(model, learning.states + slot * model.state_words, -1 - slot)
            goes_on = True
    return goes_on and not search.simulation.cut


@kernel
def play_branch(
    search: Search, index: int, depth: int, length: int, scenario: int, returns: Array[float]
) -> None:
    """Set `returns` for each of the stages."""
    learning, model, fork = search.learning, search.model, next_fork(search)
    experience, factors = learning.experience, learning.network.factor_count
    branch, first = experience.branches[fork * BRANCHES + index], fork * FORK_ROWS
    row, width = first + index * BRANCH_ROWS, model.feature_count
    copy(experience.features + row * width, experience.features + first * width, width)
    copy(experience.levels + row * factors, learning.choices + index * factors, factors)
    branch.ended, weight, value, total, mixed = False, 1.0, 0.0, 0.0, 0.0
    for step in range(length):
        set_action(search, experience.levels + (row + step) * factors)
        seed_steps(model, mix(scenario + step))
        if not step_within_budget(search):
            return
        branch.length, reward = step + 1, model.rewards[0]
        branch.ended = model.status not in (GOING, HALTED) or depth + step + 1 >= learning.steps_left
        before, value = value, 0.0
        if not branch.ended:
            value = assess(search, row + step + 1, depth + step + 1)
            choose_next(search, experience.levels + (row + step + 1) * factors, mix(scenario - 2 - step))
            learning.root_went_on = True
        elif model.values_leaves and model.status != TERMINATED:
            invoke(model, model.value_leaf)
            reward += model.discount * model.rewards[0]
        experience.rewards[row + step], disasters = reward, learning.disasters
        disasters.worst = min(disasters.worst, reward)
        disasters.is_stale |= reward < disasters.floor
        reward = priced_reward(learning, row + step, learning.now + depth + step)
        change = weight * (reward + model.discount * value - before)
        total, weight = total + change, weight * model.discount
        mixed += change * _TRACE_DECAY**step * (step < SHORT_STEPS)
        returns[0], returns[1], returns[2] = returns[0] if step else total, mixed, total
        if branch.ended:
            break


@inlined
def choose_next(search: Search, levels: Array[i16], seed: int) -> None:
    """Follow the model's policy if there is one, else the network."""
    if search.learning.follows_policy:
        invoke(search.model, search.model.draw)
        levels[0] = search.model.action
    else:
        choose_softly(search, levels, seed)


@kernel
def choose_softly(search: Search, levels: Array[i16], seed: int) -> None:
    """The best action in the state last assessed, once noise from this seed is added to the scores."""
    network, temperature = search.learning.network, search.learning.temperature
    copy(levels, network.greedy, network.factor_count)
    for factor in range(network.factor_count if temperature else 0):
        scores, top = network.scores + factor * network.level_room, -math.inf
        for level in range(network.factors[factor].levels):
            score = (
                scores[level] + temperature * (mix(seed + factor * network.level_room + level) >> 40) / 2**24
            )
            if score > top:
                levels[factor], top = level, score


@kernel
def draw_level(search: Search, factor: int, draws: int) -> int:
    """The best of so many random levels, among those whose score is finite; −1 if there is none."""
    network, rng = search.learning.network, search.model.rng
    scores, levels, best = network.scores + factor * network.level_room, network.factors[factor].levels, -1
    free = 0
    for level in range(levels):
        if scores[level] > -math.inf:
            search.learning.free_levels[free], free = level, free + 1
    for _ in range(draws if free else 0):
        level = search.learning.free_levels[rng.integers(free)]
        if best < 0 or scores[level] > scores[best]:
            best = level
    return best
