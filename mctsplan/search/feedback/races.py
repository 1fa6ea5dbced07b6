"""Under chance: what steers the plan into a new future, and whether a controller should act in its place.

A plan that has seen its future takes no heed of risk. So it is judged by how it fares in the next future,
before it has been fitted to that, against the policy or the best regulator.
"""

from mctsplan.native.jit import kernel
from mctsplan.search.data.feedback import GAINS, OPEN_LOOP, POLICY, REGULATOR
from mctsplan.search.data.search import Search
from mctsplan.search.feedback.actor_critic import is_trained
from mctsplan.search.feedback.regulator import has_model
from mctsplan.search.feedback.scores import fails

_MEMORY = 10
"""In races."""
_LOSS_POINTS, _FAILURE_POINTS = 3.0, 30.0
"""A win earns 1. The plan races without being planned anew, which flatters its rival."""
_LEAST_LEAD = 0.15
"""More than one win gives."""


@kernel
def add_points(search: Search, steering: int, points: float) -> None:
    search.feedback.leads[steering] += (points - search.feedback.leads[steering]) / _MEMORY


@kernel
def replay_steering(search: Search) -> int:
    """The gains know nothing of rewards, so they can do harm where a deviation needs no correcting."""
    return OPEN_LOOP if search.settings.deterministic or search.feedback.leads[OPEN_LOOP] > 0 else GAINS


@kernel
def draw_rival(search: Search) -> int:
    """OPEN_LOOP if there is none."""
    has_policy, has_regulator = is_trained(search), has_model(search)
    if has_regulator and not (has_policy and search.model.rng.random() < 0.5):
        return REGULATOR
    return POLICY if has_policy else OPEN_LOOP


@kernel
def judge_race(search: Search) -> None:
    own = search.feedback
    wins = own.trial.score > own.plan.score
    winner, loser = (own.trial, own.plan) if wins else (own.plan, own.trial)
    if fails(search, loser) and not fails(search, winner):
        add_points(search, own.steering, _FAILURE_POINTS if wins else -_FAILURE_POINTS)
    else:
        add_points(search, own.steering, 1.0 if wins else -_LOSS_POINTS)


@kernel
def leading_rival(search: Search) -> int:
    """OPEN_LOOP if the plan leads."""
    leads = search.feedback.leads
    rival = POLICY if leads[POLICY] > leads[REGULATOR] else REGULATOR
    return rival if leads[rival] > _LEAST_LEAD else OPEN_LOOP
