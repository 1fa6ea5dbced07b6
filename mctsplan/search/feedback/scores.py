"""What a trajectory scores: its return, unless the plan has a margin.

A plan that is cut off at a depth gains by a lunge that falls just beyond it. So with a margin, rewards fade
out of the score, and each step that is survived earns the plan's mean reward in their place. Survival alone
gives no gradient, and would leave the plan's end on the brink. So straying from the usual states has a price
too, which rises for as long as the plan keeps failing.
"""

import math

from mctsplan.model.interface import GOING, TERMINATED
from mctsplan.native.jit import kernel
from mctsplan.search.data.feedback import Trajectory
from mctsplan.search.data.search import Search

USUAL_STRAY, _FARTHEST_STRAY = 1.0, 4.0
LEAST_CAUTION, _MOST_CAUTION = 0.015, 3.0
_WARIER, _BOLDER = 1.2, 0.97
_FRESH_SHARE = 0.05
"""Of the horizon. A failure in these last steps has had no time to be repaired."""


@kernel
def finite(number: float) -> float:
    return number if math.isfinite(number) else 0.0


@kernel
def has_margin(search: Search) -> bool:
    return search.feedback.margin.start < search.settings.horizon


@kernel
def measure_stray(search: Search) -> float:
    """The mean square of the standardised features, softly capped. They then count as usual too."""
    margin, count, total = search.feedback.margin, search.feedback.regulator.features, 0.0
    for feature in range(count):
        number, sums = finite(search.model.features[feature]), margin.sums + 3 * feature
        sums[0], sums[1], sums[2] = sums[0] + 1, sums[1] + number, sums[2] + number**2
        total += ((number - margin.centre[feature]) * margin.scales[feature]) ** 2 / count
    return finite(_FARTHEST_STRAY * total / (_FARTHEST_STRAY + total))


@kernel
def price_of_straying(search: Search, depth: float) -> float:
    """Under chance it is felt sooner, since a plan for one future would go to the brink."""
    own = search.feedback
    if not has_margin(search):
        return 0.0
    share = depth / search.settings.horizon
    caution = own.margin.caution * (share**3 if search.settings.deterministic else share)
    return (caution + own.margin.inexperience * share) * abs(own.rate)


@kernel
def slope_of_straying(search: Search, depth: int, feature: int) -> float:
    """How the plan's score changes with a feature of its state after this step.

    A failure has no slope of its own. So the sooner it comes, the more the straying that leads to it counts.
    """
    own, count = search.feedback, search.feedback.regulator.features
    if depth == own.plan.length - 1 and own.plan.status == TERMINATED:
        return 0.0
    gap = own.plan.features[(depth + 1) * count + feature] - own.margin.centre[feature]
    capping = (1 - own.plan.strays[depth] / _FARTHEST_STRAY) ** 2
    slope = 2 * gap * own.margin.scales[feature] ** 2 / count * capping
    urgency = search.settings.horizon / own.plan.length if fails(search, own.plan) else 1.0
    return -price_of_straying(search, depth * urgency) * urgency**2 * slope


@kernel
def step_score(search: Search, trajectory: Trajectory, depth: int) -> float:
    own = search.feedback
    reward = own.weights[depth] * trajectory.rewards[depth] + (1 - own.weights[depth]) * own.rate
    return reward - price_of_straying(search, depth) * trajectory.strays[depth]


@kernel
def fails(search: Search, trajectory: Trajectory) -> bool:
    """Whether it terminates, for less than going on would earn."""
    if trajectory.status != TERMINATED:
        return False
    steps = search.settings.horizon - trajectory.length + 1
    return trajectory.rewards[trajectory.length - 1] < steps * search.feedback.rate


@kernel
def adapt_caution(search: Search) -> None:
    plan, margin = search.feedback.plan, search.feedback.margin
    is_in_danger = fails(search, plan) and plan.length < (1 - _FRESH_SHARE) * search.settings.horizon
    caution = margin.caution * (_WARIER if is_in_danger else _BOLDER)
    margin.caution = min(max(caution, LEAST_CAUTION), _MOST_CAUTION)


@kernel
def score(search: Search, trajectory: Trajectory, unseen_stray: float) -> float:
    """One that was given up at the margin is taken to survive it, and to stray by `unseen_stray`."""
    total, discount, has_ended = 0.0, 1.0, trajectory.status != GOING
    is_failure = fails(search, trajectory)
    for depth in range(search.settings.horizon):
        if depth < trajectory.length - has_ended:
            total += discount * step_score(search, trajectory, depth)
        elif depth < trajectory.length:
            total += discount * trajectory.rewards[depth]
        elif not has_ended:
            total += discount * (search.feedback.rate - price_of_straying(search, depth) * unseen_stray)
        if is_failure and depth >= trajectory.length - 1:
            total -= discount * price_of_straying(search, depth) * _FARTHEST_STRAY
        discount *= search.model.discount
    return total


@kernel
def return_of(search: Search, trajectory: Trajectory) -> float:
    total = 0.0
    for depth in range(trajectory.length - 1, -1, -1):
        total = trajectory.rewards[depth] + search.model.discount * total
    return total
