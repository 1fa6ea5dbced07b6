"""The rounds of the search with feedback. The models only propose: a plan changes when a rollout beats it.

A round of fitting perturbs the plan at random, tries the mean of the best perturbations, fits the local
models to all those rollouts, and tries a few steps along their gradient. A round of practice lets the learned
policy take over at some step. The two share the budget by what each has lately gained. While the plan fails,
some rounds try stabilisers. Under chance each round meets a future of its own, in which the plan first races
the policy or the best stabiliser.
"""

from mctsplan.model.interface import GOING, TERMINATED, snap
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import kernel
from mctsplan.search.core.returns import widen_range
from mctsplan.search.data.feedback import (
    ASCEND,
    AVERAGE,
    DESIGN,
    GAINS,
    OPEN_LOOP,
    POLICY,
    PRACTISE,
    RACE,
    REPLAY,
    SAMPLE,
    STABILISE,
    STABILISER,
)
from mctsplan.search.data.search import Search
from mctsplan.search.feedback.actor_critic import learn_from_trial
from mctsplan.search.feedback.local_models import fit
from mctsplan.search.feedback.numbers import clear, finite
from mctsplan.search.feedback.proposals import propose
from mctsplan.search.feedback.rollouts import go_to_start, play, steer, take_over
from mctsplan.search.feedback.scores import fails, measure_rates, return_of, score_trial
from mctsplan.search.feedback.stabiliser import judge_design
from mctsplan.search.sequences.best import back_up_at_root, edge_of_plan

_STEERED_SHARE = 0.6
"""Of the rounds. Feedback undoes a part of each change, so the others can leave the plan further behind."""
_REPAIR_SHARE, _SHORTEST_REPAIR = 0.5, 8
_ASCENTS, _TRIALS = 2, 6
"""In a round of fitting, and in a round of another kind."""
_SHORTEST_STRIDE, _LONGEST_STRIDE = 0.002, 0.25
_LEAD_MEMORY = 10
"""In races."""
_LOSS_POINTS, _FAILURE_POINTS = 3.0, 30.0
_FIRST_STABILISING, _LEAST_STABILISING, _GIVING_UP = 0.6, 0.05, 0.93
"""Shares of the rounds while the plan fails, and how fast they fall while no stabiliser mends it."""


@kernel
def simulate(search: Search) -> None:
    """Propose a trial, score it, and move on in the round."""
    own, trial, steps = search.feedback, search.feedback.trial, search.progress.steps
    go_to_start(search)
    if not search.simulation.cut:
        play(search, propose(search))
    if own.phase not in (REPLAY, STABILISE, RACE):
        (own.practice if own.phase == PRACTISE else own.fitting).steps += search.progress.steps - steps
    if search.simulation.cut and search.progress.simulations:
        return
    search.model.returns[0] = value = return_of(search, trial)
    widen_range(search, search.model.returns)
    search.progress.bounded |= trial.length == search.settings.horizon and trial.status == GOING
    if own.learner.replays and not search.simulation.cut:
        learn_from_trial(search)
    if own.phase == REPLAY:
        adopt_replay(search)
    else:
        compare(search)
        move_on(search)
    publish(search)
    back_up_at_root(search, edge_of_plan(search), value)
    search.progress.simulations += 1


@kernel
def adopt_replay(search: Search) -> None:
    own = search.feedback
    take_over(search, own.plan, own.trial)
    measure_rates(search)
    own.plan.score = own.leader.score = return_of(search, own.plan)
    if own.resumes and own.riccati.may_fit:
        begin_ascent(search)
    elif not (own.races and (own.learner.replays or own.can_fail)):
        begin_round(search)
    else:
        is_policy = not own.can_fail or (own.learner.replays > 0 and search.model.rng.random() < 0.5)
        own.phase, own.steering = RACE, POLICY if is_policy else STABILISER
    own.resumes = False


@kernel
def is_failing(search: Search) -> bool:
    """An ending that every rollout shares is a clock's."""
    return search.feedback.can_fail and fails(search, search.feedback.plan)


@kernel
def begin_round(search: Search) -> None:
    own, plan, rng = search.feedback, search.feedback.plan, search.model.rng
    spent = own.practice.steps + own.fitting.steps
    stabilising = max(_FIRST_STABILISING * _GIVING_UP**own.stabiliser.setbacks, _LEAST_STABILISING)
    own.done = own.start = 0
    if is_failing(search) and own.riccati.may_fit and rng.random() < stabilising:
        own.phase, own.steering = STABILISE, DESIGN
    elif own.learner.replays and own.practice.steps < own.practice_share * spent:
        own.phase, own.steering = PRACTISE, POLICY
        if search.settings.deterministic:
            own.start = int(plan.length * rng.random() ** 2)
    else:
        own.phase = SAMPLE
        own.steering = GAINS if rng.random() < _STEERED_SHARE else OPEN_LOOP
        if is_failing(search) and rng.random() < _REPAIR_SHARE:  # changing only the ending takes fewer steps
            length = int(_SHORTEST_REPAIR * (search.settings.horizon / _SHORTEST_REPAIR) ** rng.random())
            own.start = max(plan.length - max(length, 1), 0)


@kernel
def begin_ascent(search: Search) -> None:
    own = search.feedback
    fit(search)
    own.phase, own.done, own.start, own.steering = ASCEND, 0, 0, GAINS


@kernel
def compare(search: Search) -> None:
    own, trial, plan = search.feedback, search.feedback.trial, search.feedback.plan
    trial.score, is_certain = score_trial(search), search.settings.deterministic
    ends_sooner = trial.status == TERMINATED and trial.length < plan.length + (plan.status == GOING)
    own.can_fail |= ends_sooner and trial.score < plan.score
    # Under chance, the best of the random trials may only suit this round's future.
    may_be_lucky = own.phase in (SAMPLE, PRACTISE, RACE) and not (is_certain or is_failing(search))
    is_better = trial.score > own.leader.score and not may_be_lucky
    if is_better:
        take_over(search, own.leader, trial)
        if not own.follows_plan:
            own.tail = POLICY if own.steering == POLICY else STABILISER

    if own.phase == SAMPLE:
        own.scores[own.done] = trial.score
    elif own.phase == ASCEND:
        own.stride = min(max(own.stride * (1.5 if is_better else 0.6), _SHORTEST_STRIDE), _LONGEST_STRIDE)
    elif own.phase == STABILISE:
        judge_design(search)
    elif own.phase == RACE:
        own.leads[own.steering] += (race_points(search) - own.leads[own.steering]) / _LEAD_MEMORY


@kernel
def race_points(search: Search) -> float:
    """The plan races without being planned anew, which flatters its rival. So only a failure counts much."""
    own = search.feedback
    wins = own.trial.score > own.plan.score
    winner, loser = (own.trial, own.plan) if wins else (own.plan, own.trial)
    if fails(search, loser) and not fails(search, winner):
        return _FAILURE_POINTS if wins else -_FAILURE_POINTS
    return 1.0 if wins else -_LOSS_POINTS


@kernel
def move_on(search: Search) -> None:
    own = search.feedback
    own.done += 1
    if own.phase == SAMPLE:
        own.phase = AVERAGE if own.done == own.size else SAMPLE
        return
    adopt_leader(search)
    if own.phase == RACE:
        begin_round(search)
    elif own.phase == AVERAGE and own.riccati.may_fit:
        begin_ascent(search)
    elif own.phase == AVERAGE or own.done == (_ASCENTS if own.phase == ASCEND else _TRIALS):
        end_round(search)


@kernel
def adopt_leader(search: Search) -> None:
    own = search.feedback
    if own.leader.score > own.plan.score:
        if own.phase not in (STABILISE, RACE):
            (own.practice if own.phase == PRACTISE else own.fitting).gain += own.leader.score - own.plan.score
        take_over(search, own.plan, own.leader)
        own.plan.score = own.leader.score = return_of(search, own.plan)


@kernel
def end_round(search: Search) -> None:
    own, model = search.feedback, search.model
    if own.phase == STABILISE:
        own.stabiliser.setbacks = own.stabiliser.setbacks + 1 if fails(search, own.plan) else 0
    elif own.phase in (AVERAGE, ASCEND):
        own.rounds += 1
        for part in range(model.dimensions):
            own.action[part] += (own.plan.actions[part] - own.action[part]) * 2 / (own.rounds + 1)
    if search.settings.deterministic:
        begin_round(search)
    else:
        own.phase, own.start, own.steering, model.future = REPLAY, 0, GAINS, model.rng.integers(2**53)


@kernel
def publish(search: Search) -> None:
    """Show the plan as the best sequence.

    Under chance its first action is averaged over the futures. Each of those plans has seen its future, and
    takes no heed of risk, so the policy acts instead once it does better in new ones.
    """
    own, model, best = search.feedback, search.model, search.sequences.best
    best.length, best.ends = max(own.plan.length, 1), own.plan.status == TERMINATED
    best.value, search.sequences.valued = return_of(search, own.plan), True
    copy(best.vectors, own.plan.actions, best.length * model.dimensions)
    winner = POLICY if own.leads[POLICY] > own.leads[STABILISER] else STABILISER
    if own.leads[winner] > 0:
        clear(model.vector, model.dimensions)
        steer(search, winner, own.plan.features, 0, 1.0)
        for part in range(model.dimensions):
            best.vectors[part] = snap(model, part, finite(model.vector[part]))
    elif own.rounds and not search.settings.deterministic:
        for part in range(model.dimensions):
            best.vectors[part] = snap(model, part, own.action[part])
