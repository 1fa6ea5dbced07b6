"""What a trajectory scores: its return, and what it leaves for the steps beyond the horizon.

A plan that is cut off at a depth gains by a lunge that ends badly just beyond it. So a failure is charged
for the rewards that it forgoes there, and plans that go on are compared by the learned values of their ends.
Those count only as far as rollouts have borne them out, and never decide whether to terminate.
"""

import math

from mctsplan.model.interface import GOING, TERMINATED, TRUNCATED
from mctsplan.native.jit import kernel
from mctsplan.search.data.feedback import Trajectory
from mctsplan.search.data.search import Search
from mctsplan.search.feedback.actor_critic import is_trained, value_of
from mctsplan.search.feedback.numbers import finite

_FORGONE = 4
"""A failure forgoes the rewards of at most so many horizons."""
_RECOVERY = 0.02
_LEAST_BONUS = 3
"""In mean rewards."""
_TRUST_MEMORY = 1_000
"""In rollouts."""
_NO_TRUST, _FULL_TRUST = 0.25, 0.5
"""Mean agreements between the learned values and the rollouts."""
_FAILURE_WEIGHT = 3.0
"""Of a failure that the values foresaw or missed. Where failures are common, little else matters."""


@kernel
def return_of(search: Search, trajectory: Trajectory) -> float:
    total = 0.0
    for depth in range(trajectory.length - 1, -1, -1):
        total = trajectory.rewards[depth] + search.model.discount * total
    return total


@kernel
def measure_rates(search: Search) -> None:
    """Set `rate` and `sure_rate` from the plan.

    The latter follows the worst step, so that it falls to 0 if the plan waits in front of a goal.
    """
    own, plan = search.feedback, search.feedback.plan
    stop, total, worst = plan.length - (plan.status == TERMINATED), 0.0, math.inf
    for depth in range(stop):
        total, worst = total + plan.rewards[depth], min(worst, max(plan.rewards[depth], 0.0))
    own.rate = total / max(stop, 1)
    if not own.has_lasted:
        own.sure_rate = finite(worst)
    elif plan.status != TERMINATED:
        own.sure_rate = min(own.sure_rate + _RECOVERY * (worst - own.sure_rate), worst)
    own.has_lasted |= plan.status != TERMINATED


@kernel
def fails(search: Search, trajectory: Trajectory) -> bool:
    """Whether it terminates without a bonus, which is a jump in the reward."""
    if trajectory.status != TERMINATED:
        return False
    rate, last = search.feedback.rate, trajectory.length - 1
    return trajectory.rewards[last] <= (trajectory.rewards[last - 1] if last else rate) + _LEAST_BONUS * rate


@kernel
def charge_for_failing(search: Search, trajectory: Trajectory, rival: Trajectory) -> float:
    """Only if the rival outlasts it, and more if by much, since a late failure can still be averted."""
    own, horizon = search.feedback, search.settings.horizon
    if rival.status == TRUNCATED or not fails(search, trajectory):
        return 0.0
    forgone = search.model.discount**horizon * min(own.steps_beyond, _FORGONE * horizon) * own.sure_rate
    return forgone * max((rival.length - trajectory.length) / horizon + (rival.status == GOING), 0.0)


@kernel
def has_value_beyond(search: Search, trajectory: Trajectory) -> bool:
    own = search.feedback
    return trajectory.status == GOING and own.learner.critic.updates > 0 and own.steps_beyond > 0


@kernel
def trust(search: Search) -> float:
    share = (search.feedback.learner.agreement - _NO_TRUST) / (_FULL_TRUST - _NO_TRUST)
    return min(max(share, 0.0), 1.0) if is_trained(search) else 0.0


@kernel
def weight_beyond(search: Search) -> float:
    """The learned values know of no time limit."""
    remaining = 1 - search.feedback.learner.discount ** float(search.feedback.steps_beyond)
    return trust(search) * search.model.discount**search.settings.horizon * remaining


@kernel
def lead_in_value(search: Search, depth: int) -> float:
    """Of the trial's state at this depth, over the plan's."""
    own, first = search.feedback, depth * search.feedback.features
    return finite(value_of(search, own.trial.features + first) - value_of(search, own.plan.features + first))


@kernel
def score_trial(search: Search) -> float:
    """To be compared with the plan's return."""
    own = search.feedback
    total = return_of(search, own.trial) - charge_for_failing(search, own.trial, own.plan)
    total += charge_for_failing(search, own.plan, own.trial)
    if has_value_beyond(search, own.plan) and own.trial.status == GOING:
        lead = lead_in_value(search, own.trial.length)
        total += weight_beyond(search) * lead
        if own.follows_plan and 2 * own.start < own.trial.length:
            note_agreement(search, agreement_halfway(search, lead))
    elif has_value_beyond(search, own.plan) and fails(search, own.trial):
        saw_it_coming = lead_in_value(search, (own.start + 3 * own.trial.length) // 4) < 0
        note_agreement(search, _FAILURE_WEIGHT if saw_it_coming else -_FAILURE_WEIGHT)
    return total


@kernel
def agreement_halfway(search: Search, lead_at_end: float) -> float:
    """Between the trial's lead in value there and what it went on to gain: 1 if equal, −1 if opposite."""
    own, learner, middle = search.feedback, search.feedback.learner, search.feedback.trial.length // 2
    foretold, found = lead_in_value(search, middle), trust(search) * lead_at_end
    for depth in range(own.trial.length - 1, middle - 1, -1):
        found = own.trial.rewards[depth] - own.plan.rewards[depth] + learner.discount * found
    return finite(2 * foretold * found / (foretold**2 + found**2))


@kernel
def note_agreement(search: Search, agreement: float) -> None:
    learner = search.feedback.learner
    learner.agreement += (agreement - learner.agreement) / _TRUST_MEMORY


@kernel
def slope_beyond(search: Search, feature: int) -> float:
    """How the plan's score changes with a feature of its last state."""
    own = search.feedback
    features = own.plan.features + own.plan.length * own.features
    middle, reach = features[feature], 0.2 / own.learner.inverse_spreads[feature]
    features[feature] = middle + reach
    rise = value_of(search, features)
    features[feature] = middle - reach
    rise -= value_of(search, features)
    features[feature] = middle
    return weight_beyond(search) * rise / (2 * reach)
