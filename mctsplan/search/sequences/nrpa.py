"""Nested rollout policy adaptation (Rosin 2011), with priors (Cazenave 2020).

A level runs searches of the level below, each from a copy of its policy, and after each moves the policy
towards the best sequence that it has seen. Below the lowest level is a rollout.
"""

import math

import numpy as np

from mctsplan.model.interface import ModelInterface, draw_place, to_odds
from mctsplan.native.intrinsics import address_of, copy
from mctsplan.native.jit import entry, kernel
from mctsplan.native.structs import Array, f32
from mctsplan.search.data.search import Search
from mctsplan.search.data.sequences import DEEPEST_NESTING, REPLAY, ROLLOUT, Sequence
from mctsplan.search.sequences.best import assign
from mctsplan.search.sequences.finish import credit_first_action, find_ceiling, finish
from mctsplan.search.sequences.nested import NestedSearch
from mctsplan.search.sequences.play import budget_used, replay_best, rewind_sequence, steps_allowed, take
from mctsplan.search.sequences.policy import UNKNOWN, clear, forget, number_of, score_actions

_CODES = 2**20
"""The most that get weights. Memory is taken only as they come."""
_MOST_ITERATIONS = 150
_SMALLEST_STEP = 1e-3
"""Smaller changes would give a number to every code ever seen, to no effect."""
_MOST_DEVIATION_RATE = 0.25
_MARGIN = 1.0
"""Under `deviations`, each action of the best sequence is raised this far above the others."""


@kernel
def begin(search: Search) -> None:
    rewind_sequence(search.model)
    search.simulation.descends = False
    search.sequences.kind = (
        REPLAY if search.sequences.best.length and not search.sequences.valued else ROLLOUT
    )
    if not search.sequences.valued:
        search.nest.ceiling = find_ceiling(search)
        search.nest.top = (search.settings.sequences.levels or DEEPEST_NESTING) - 1
        restart(search)


@kernel
def finish_simulation(search: Search) -> None:
    if search.sequences.kind == REPLAY:
        replay_best(search)
    else:
        roll_out(search)
    if finish(search):
        credit_first_action(search)
        if search.settings.sequences.rate and not search.progress.proven and budget_used(search) < 1:
            learn(search)


@kernel
def roll_out(search: Search) -> None:
    """Draw each action from the policy; or, under `deviations`, take its favourite at all but a few steps."""
    model, rng, deviations = search.model, search.model.rng, search.settings.sequences.deviations
    deviation_rate = 0.0
    if deviations and search.sequences.valued:
        deviation_rate = min(
            deviations * 4 ** rng.uniform(-1, 1) / search.sequences.best.length, _MOST_DEVIATION_RATE
        )
    while steps_allowed(search):
        place = score_actions(search, search.nest.policy.weights)
        if model.legal_count > 1 and (not deviations or rng.random() < deviation_rate):
            if deviations:
                model.scores[place] = -math.inf
            place = draw_place(model, to_odds(model))
        model.script[model.stop] = model.legal[place]
        take(search, model.legal[place])


@kernel
def learn(search: Search) -> None:
    """Hand the current sequence to the lowest level, and each level that ends its best to the one above."""
    nest, policy, iterations = search.nest, search.nest.policy, iterations_per_level(search)
    found, height = search.sequences.current, 0
    while True:
        level = nest.levels[height]
        if level.best.length == 0 or found.value >= level.best.value:
            assign(search, level.best, found)
        level.done += 1
        if level.done < iterations:
            break
        if height == nest.top:
            restart(search)
            return
        forget(policy, level.known_codes)
        found, height = level.best, height + 1

    weights = policy.weights + height * policy.room
    adapt(search, weights, level.best)
    for below in range(height):
        copy(policy.weights + below * policy.room, weights, policy.count)
        open_level(search, below)


@kernel
def iterations_per_level(search: Search) -> float:
    """Unless it is set: such that a whole number of levels ends just as the budget does."""
    settings, used = search.settings, budget_used(search)
    if settings.sequences.iterations or used < 1e-12:
        return settings.sequences.iterations or _MOST_ITERATIONS
    expected = search.progress.simulations / used
    levels = settings.sequences.levels or max(math.ceil(math.log(expected) / math.log(_MOST_ITERATIONS)), 1)
    return max(expected ** (1 / levels), 2.0)


@kernel
def adapt(search: Search, weights: Array[f32], sequence: Sequence) -> None:
    """A gradient step on the log-probability of the sequence."""
    model, policy, rate = search.model, search.nest.policy, search.settings.sequences.rate
    copy(policy.before, weights, policy.count)
    rewind_sequence(model)
    while model.stop < sequence.length and steps_allowed(search):
        action = sequence.actions[model.stop]
        score_actions(search, policy.before)
        if model.legal_count > 1:
            lag = lag_of(model, action) + _MARGIN if search.settings.sequences.deviations else 0.0
            total = to_odds(model)
            for place in range(model.legal_count):
                chosen = model.legal[place] == action
                change = rate * (chosen - model.scores[place] / total)
                change = max(change, lag) if chosen else change
                if abs(change) > _SMALLEST_STEP * rate:
                    number = number_of(policy, model.codes[place], weights)
                    weights[number] += change if number != UNKNOWN else 0.0
        take(search, action)


@kernel
def lag_of(model: ModelInterface, action: int) -> float:
    """How far the action's score is behind the highest of the others."""
    own, top = -math.inf, -math.inf
    for place in range(model.legal_count):
        if model.legal[place] == action:
            own = model.scores[place]
        else:
            top = max(top, model.scores[place])
    return top - own


@kernel
def restart(search: Search) -> None:
    clear(search.nest.policy)
    for height in range(search.nest.top + 1):
        open_level(search, height)


@kernel
def open_level(search: Search, height: int) -> None:
    level = search.nest.levels[height]
    level.best.length, level.done, level.known_codes = 0, 0, search.nest.policy.count


@entry
def _set_hooks(search: Search) -> None:
    search.hooks.begin, search.hooks.finish = address_of(begin, search), address_of(finish_simulation, search)


class NrpaSearch(NestedSearch):
    """Nested rollout policy adaptation."""

    set_hooks = _set_hooks

    def prepare(self, moves: int) -> None:
        super().prepare(moves)
        policy, provide = self.search.nest.policy, self.buffers.provide
        provide(policy, "slots", 2 * _CODES, np.int32)
        provide(policy, "codes", _CODES, np.int64)
        provide(policy, "weights", (DEEPEST_NESTING, _CODES), np.float32)
        provide(policy, "before", _CODES, np.float32)
        policy.room, policy.count = _CODES, 1
