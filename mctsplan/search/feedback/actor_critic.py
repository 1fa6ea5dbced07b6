"""A policy and its values, learned from all rollouts by TD3 (Fujimoto et al. 2018) with n-step returns.

Inside the networks, features are standardised and each part of an action runs from −1 to 1.
"""

import math

from mctsplan.model.interface import TERMINATED
from mctsplan.native.jit import inlined, kernel
from mctsplan.native.lanes import load_row, store_row
from mctsplan.native.structs import Array, f32
from mctsplan.search.data.feedback import ActorCritic
from mctsplan.search.data.perceptron import Perceptron
from mctsplan.search.data.search import Search
from mctsplan.search.feedback.numbers import finite
from mctsplan.search.perceptron import backward, find_slopes, forward, update

_BATCH, _MOST_UPDATES = 64, 12
"""The latter after one rollout, so that a deadline is kept."""
_ACTOR_RATE, _CRITIC_RATE, _WEIGHT_DECAY = 1e-3, 2e-3, 0.01
_ACTOR_FOLLOWING, _CRITIC_FOLLOWING = 0.1, 0.03
_SMOOTHING = 0.25
"""The half-width of the noise on the actor's actions, which keeps it off narrow peaks of a critic."""
_SATURATION_COST = 5e-4
"""Keeps the actor's outputs where an action can still leave its bound."""
_PESSIMISM = 0.25
"""A target lies below the critics' mean by this share of their difference."""
_RECENCY = 1.5
"""New stretches come from better play, and are drawn more often."""
_LARGEST_INPUT, _USUAL_OUTPUT = 8.0, 3.0
_LEVEL_RATE = 0.01
_FEWEST_UPDATES, _FEWEST_IN_DANGER = 2_000, 60
"""Before the networks are used. Sooner they only cost steps, unless there are failures to learn from."""


@inlined
def is_trained(search: Search) -> bool:
    own = search.feedback
    return own.learner.actor.updates >= (_FEWEST_IN_DANGER if own.can_fail else _FEWEST_UPDATES)


@inlined
def squash(output: float) -> float:
    return output / math.sqrt(1 + output * output)


@inlined
def standardise(learner: ActorCritic, features: Array[float]) -> None:
    for index in range(learner.actor.first_bias):
        value = (features[index] - learner.centres[index]) * learner.inverse_spreads[index]
        learner.inputs[index] = min(max(value, -_LARGEST_INPUT), _LARGEST_INPUT) if value == value else 0.0


@inlined
def apply_actor(search: Search, weights: Array[f32], noise: float) -> None:
    """Put the actor's action behind the features in `inputs`."""
    learner = search.feedback.learner
    forward(learner.actor, weights, learner.inputs)
    for part in range(search.model.dimensions):
        action = squash(learner.actor.results[part])
        if noise:
            action = min(max(action + search.model.rng.uniform(-noise, noise), -1.0), 1.0)
        learner.inputs[search.feedback.features + part] = action


@kernel
def act(search: Search, features: Array[float]) -> None:
    standardise(search.feedback.learner, features)
    apply_actor(search, search.feedback.learner.actor.target, 0.0)


@inlined
def policy_action(search: Search, part: int) -> float:
    """After `act`."""
    low, high = search.model.low[part], search.model.high[part]
    return low + (high - low) * (1 + search.feedback.learner.inputs[search.feedback.features + part]) / 2


@kernel
def lagging_value(learner: ActorCritic) -> float:
    first = forward(learner.critic, learner.critic.target, learner.inputs)
    second = forward(learner.twin, learner.twin.target, learner.inputs)
    return learner.level + learner.scale * ((first + second) / 2 - _PESSIMISM * abs(first - second))


@kernel
def value_of(search: Search, features: Array[float]) -> float:
    act(search, features)
    return lagging_value(search.feedback.learner)


@kernel
def learn_from_trial(search: Search) -> None:
    """Where there are more steps than replays, only some are stored."""
    own, learner = search.feedback, search.feedback.learner
    for depth in range(max(own.start, own.first_seen), own.trial.length):
        if learner.replays >= 1 or search.model.rng.random() < learner.replays:
            store(search, depth)
    for index in range(own.features):
        learner.inverse_spreads[index] = finite(1 / math.sqrt(learner.variances[index]))
    learner.owed += learner.replays * (own.trial.length - own.start)
    for _ in range(min(int(learner.owed / _BATCH), _MOST_UPDATES) if learner.experience.count else 0):
        train(search)
    learner.owed %= _BATCH


@kernel
def store(search: Search, depth: int) -> None:
    learner, trial, model = search.feedback.learner, search.feedback.trial, search.model
    experience, count, size = learner.experience, search.feedback.features, model.dimensions
    place, stop = experience.count % experience.room, min(depth + learner.span, trial.length)
    numbers, outcome = experience.numbers + place * (2 * count + size), experience.outcomes + 2 * place
    experience.count += 1
    rate = 1 / min(experience.count, experience.room)
    for index in range(count):
        numbers[index] = trial.features[depth * count + index]
        numbers[count + size + index] = trial.features[stop * count + index]
        gap = finite(numbers[index] - learner.centres[index])
        learner.centres[index] += rate * gap
        learner.variances[index] += rate * ((1 - rate) * gap * gap - learner.variances[index])
    for part in range(size):
        share = (trial.actions[depth * size + part] - model.low[part]) / (model.high[part] - model.low[part])
        numbers[count + part] = finite(2 * share - 1)
    outcome[0], outcome[1] = 0.0, 1.0
    for step in range(depth, stop):
        outcome[0] += outcome[1] * trial.rewards[step]
        outcome[1] *= learner.discount
    if stop == trial.length and trial.status == TERMINATED:
        outcome[1] = 0.0


@kernel
def train(search: Search) -> None:
    """One update of the three networks. The actor learns from half of the batch."""
    learner, count, size = search.feedback.learner, search.feedback.features, search.model.dimensions
    experience, errors, squares = learner.experience, 0.0, 0.0
    for drawn in range(_BATCH):
        age = int(min(experience.count, experience.room) * search.model.rng.random() ** _RECENCY)
        place = (experience.count - 1 - age) % experience.room
        numbers, outcome = experience.numbers + place * (2 * count + size), experience.outcomes + 2 * place
        standardise(learner, numbers + count + size)
        apply_actor(search, learner.actor.online, _SMOOTHING)
        target = outcome[0] + outcome[1] * lagging_value(learner) - learner.level
        squares += target * target

        standardise(learner, numbers)
        for part in range(count, count + size):
            learner.inputs[part] = numbers[part]
        errors += teach_critic(learner, learner.critic, target) + teach_critic(learner, learner.twin, target)
        if drawn & 1:
            teach_actor(search, learner.critic if drawn & 2 else learner.twin)
    update(learner.actor, _ACTOR_RATE, _WEIGHT_DECAY, _ACTOR_FOLLOWING)
    update(learner.critic, _CRITIC_RATE, _WEIGHT_DECAY, _CRITIC_FOLLOWING)
    update(learner.twin, _CRITIC_RATE, _WEIGHT_DECAY, _CRITIC_FOLLOWING)
    rate = max(1 / learner.critic.updates, _LEVEL_RATE)
    learner.level -= rate * finite(errors) / (2 * _BATCH)
    variance = finite(squares) / _BATCH / _USUAL_OUTPUT**2
    rescale(learner, math.sqrt((1 - rate) * learner.scale**2 + rate * variance))


@inlined
def teach_critic(learner: ActorCritic, critic: Perceptron, target: float) -> float:
    """Return its error."""
    error = learner.scale * forward(critic, critic.online, learner.inputs) - target
    critic.results[0] = finite(error / learner.scale)
    backward(critic, learner.inputs)
    return error


@inlined
def teach_actor(search: Search, critic: Perceptron) -> None:
    learner, outputs = search.feedback.learner, search.feedback.learner.actor.results
    apply_actor(search, learner.actor.online, _SMOOTHING)
    forward(critic, critic.online, learner.inputs)
    find_slopes(critic, learner.slopes, search.feedback.features)
    for part in range(search.model.dimensions):
        output, softness = outputs[part], 1 + outputs[part] ** 2
        outputs[part] = _SATURATION_COST * output - learner.slopes[part] / (softness * math.sqrt(softness))
    backward(learner.actor, learner.inputs)


@kernel
def rescale(learner: ActorCritic, scale: float) -> None:
    """Follow the targets' spread without changing the values, as in PopArt (van Hasselt et al. 2016)."""
    factor, learner.scale = finite(learner.scale / scale), scale
    for critic in (learner.critic, learner.twin):
        for weights in (critic.online, critic.target):
            store_row(weights, critic.outputs, factor * load_row(weights, critic.outputs))
