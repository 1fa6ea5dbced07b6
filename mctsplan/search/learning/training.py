"""Fitting the network to stored forks, by double Q-learning with λ-returns.

The branches of a fork met the same random numbers, so the differences between their errors hold far less
noise than the errors do. They get more weight.
"""

import math

from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data.learning import BRANCH_ROWS, BRANCH_STEPS, BRANCHES, FORK_ROWS, Learning, Moment
from mctsplan.search.data.search import Search
from mctsplan.search.learning.disasters import priced_reward
from mctsplan.search.learning.network import (
    action_value,
    averaging_rate,
    backward,
    find_greedy,
    forward,
    update,
)

_BATCH = 32
_MOST_UPDATES = 32
"""Between two forks, so that a deadline is kept."""
_CONTRAST_WEIGHT = 3.0
_TRACE_DECAY, _POOR_GAP = 0.7, 0.3
"""The least λ, and the gap to the best action at which a trace is cut. Gaps are in `Network.scale`."""
_HALVING_GAP = 0.5
"""A branch whose action looks so much worse than another's has half the weight: a rough value will do."""
_RECENCY, _PAST_SHARE = 1.3, 0.3
"""New forks come from a better policy, and are drawn more often. Those at past times are drawn less."""
_RARE_SIZE = 15
"""An error so many times the usual one, and above a typical reward, is taken for a rare event."""
_ANCHOR = 0.3
"""How fast the baseline takes over the network's mean value. Without that, undiscounted values diverge."""
_LEAST_GAIN_RATE, _LEAST_RATE, _NOISE_RATE = 0.007, 0.002, 5e-5
"""Of the running means. That of the noise is slow, so that it remembers rare events."""


@inlined
def moment_at(learning: Learning, time: int) -> Moment:
    return learning.moments[time & learning.network.time_mask]


@inlined
def oldest_time(learning: Learning) -> int:
    return learning.now - learning.network.time_mask // 4


@kernel
def train(search: Search) -> None:
    """Replay the steps that are owed."""
    learning = search.learning
    for _ in range(min(int(learning.owed / _BATCH), _MOST_UPDATES)):
        steps = 0
        while steps < _BATCH:
            steps += replay(search, draw_fork(search))
        learning.owed -= steps
        update(learning.network)
        sum_baselines(search)


@inlined
def draw_fork(search: Search) -> int:
    """The newest always qualifies. The ring's oldest place is left out, since it is being overwritten."""
    learning, rng = search.learning, search.model.rng
    experience, latest = learning.experience, learning.now + search.settings.learning.window
    while True:
        age = int(min(experience.count, experience.room - 1) * rng.random() ** _RECENCY)
        fork = (experience.count - 1 - age) % experience.room
        time = experience.times[fork]
        if oldest_time(learning) <= time < latest and (time >= learning.now or rng.random() < _PAST_SHARE):
            return fork


@kernel
def replay(search: Search, fork: int) -> int:
    """Add one fork's gradient, and return its steps."""
    learning = search.learning
    branches, weights, best = learning.experience.branches + fork * BRANCHES, learning.weights, -math.inf
    for branch in range(BRANCHES):
        weights[branch] = find_errors(search, fork, branch) if branches[branch].length else -math.inf
        best = max(best, weights[branch])
    steps = longest = 0
    for branch in range(BRANCHES):
        longest = max(longest, branches[branch].length)
        weights[branch] = 1 / (1 + (best - weights[branch]) / _HALVING_GAP)
        steps += branches[branch].length
    for step in range(longest):
        add_gradients(search, fork, step)
    return steps


@inlined
def add_gradients(search: Search, fork: int, step: int) -> None:
    """Those of all branches at one step."""
    learning = search.learning
    network, experience, weights = learning.network, learning.experience, learning.weights
    branches, count, total, mass = experience.branches + fork * BRANCHES, 0, 0.0, 0.0
    for branch in range(BRANCHES):
        if step < branches[branch].length:
            count, mass = count + 1, mass + weights[branch]
            total += weights[branch] * learning.errors[branch * BRANCH_ROWS + step]
    for branch in range(BRANCHES):
        if step < branches[branch].length:
            slot, mean = branch * BRANCH_ROWS + step, total / mass
            error = weights[branch] * (mean / count + _CONTRAST_WEIGHT * (learning.errors[slot] - mean))
            if step == 0 and count > 1:
                note_contrast(learning, abs(learning.errors[slot] - mean) * network.scale)
            features = experience.features + (fork * FORK_ROWS + slot) * search.model.feature_count
            levels = experience.levels + (fork * FORK_ROWS + slot) * network.factor_count
            backward(network, features, experience.times[fork] + step, slot, levels, error)


@inlined
def note_contrast(learning: Learning, size: float) -> None:
    rate = max(1 / (_BATCH * (learning.network.updates + 1)), _NOISE_RATE)
    least = max(_RARE_SIZE * learning.usual_contrast, learning.network.scale)
    is_rare = size > least and learning.network.updates > _BATCH
    learning.rare_noise += rate * (is_rare * size**2 - learning.rare_noise)
    learning.usual_contrast += max(1 / (learning.network.updates + 1), _LEAST_RATE) * (
        size - learning.usual_contrast
    )


@kernel
def find_errors(search: Search, fork: int, index: int) -> float:
    """Set how far each action's value in a branch lies above its λ-return. Return the first one's value."""
    learning, model = search.learning, search.model
    network, experience = learning.network, learning.experience
    branch = experience.branches[fork * BRANCHES + index]
    played, next_value, next_baseline, later_error = 0.0, 0.0, 0.0, 0.0
    decay = max(_TRACE_DECAY, 1 - 2 / branch.length)
    for step in range(branch.length - branch.ended, -1, -1):
        slot, time = index * BRANCH_ROWS + step, experience.times[fork] + step
        row, moment = fork * FORK_ROWS + slot, moment_at(learning, time)
        features = experience.features + row * model.feature_count
        levels = experience.levels + row * network.factor_count
        forward(network, network.online, features, time, slot)
        if step < branch.length:
            played = action_value(network, levels)
            surprise = priced_reward(learning, row, time) + model.discount * next_baseline - moment.baseline
            error = played - surprise / network.scale - model.discount * next_value
            learning.errors[slot] = error + decay * model.discount * later_error
            note_step(
                learning,
                moment,
                surprise,
                error - _ANCHOR * played,
                branch.ended and step == branch.length - 1,
            )
        if step > 0:
            find_greedy(network, experience.legal + row * model.action_count, model.masked)
            forward(network, network.target, features, time, FORK_ROWS)
            next_value, next_baseline = action_value(network, network.greedy), moment.baseline
            if step < branch.length:
                lagging = action_value(network, levels)
                # What followed an action that now looks poor says little about good play.
                is_poor = lagging < next_value - _POOR_GAP
                later_error = 0.0 if is_poor else learning.errors[slot] + lagging - played
    return played


@inlined
def note_step(learning: Learning, moment: Moment, surprise: float, error: float, ends: bool) -> None:
    moment.visits += 1
    rate = max(1 / moment.visits, _LEAST_GAIN_RATE)
    moment.gain -= rate * error * learning.network.scale
    moment.survival += max(1 / moment.visits, _LEAST_RATE) * (1 - ends - moment.survival)
    learning.surprise += _LEAST_RATE / 2 * (surprise**2 - learning.surprise)


@kernel
def sum_baselines(search: Search) -> None:
    """Adding up the gains carries the mean value to the root at once, where bootstrapping would take long."""
    learning, baseline = search.learning, 0.0
    rate = averaging_rate(learning.network)
    latest = learning.now + search.settings.learning.window + BRANCH_STEPS
    for time in range(latest, max(oldest_time(learning), 0) - 1, -1):
        moment = moment_at(learning, time)
        moment.baseline = baseline = moment.gain + search.model.discount * moment.survival * baseline
        moment.average_baseline += rate * (baseline - moment.average_baseline)
