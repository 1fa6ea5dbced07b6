"""The rounds of the search with feedback. The models only propose: a plan changes when a rollout beats it.

A round of fitting perturbs the plan at random, tries the mean of the best perturbations, fits the local
models to all those rollouts, and tries a few steps along their gradient. A round of practice lets the learned
policy take over at some step. The two share the budget by what each has lately gained. Other rounds try
regulators, for as long as those help. Under chance each round meets a future of its own.
"""

import math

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
    REGULATE,
    REGULATOR,
    REPLAY,
    SAMPLE,
)
from mctsplan.search.data.search import Search
from mctsplan.search.feedback.actor_critic import is_trained, learn_from_trial
from mctsplan.search.feedback.local_models import fit
from mctsplan.search.feedback.numbers import clear, finite
from mctsplan.search.feedback.proposals import propose
from mctsplan.search.feedback.races import add_points, draw_rival, judge_race, leading_rival, replay_steering
from mctsplan.search.feedback.regulator import has_model, judge_design
from mctsplan.search.feedback.rollouts import go_to_start, play, steer, take_over
from mctsplan.search.feedback.scores import fails, measure_rates, return_of, score_trial
from mctsplan.search.sequences.best import back_up_at_root, edge_of_plan

_STEERED_SHARE = 0.6
"""Of the rounds. Feedback undoes a part of each change, so the others can leave the plan further behind."""
_REPAIR_SHARE, _SHORTEST_REPAIR = 0.5, 8
_ASCENTS, _TRIALS = 2, 6
"""In a round of fitting, and in a round of another kind."""
_SHORTEST_STRIDE, _LONGEST_STRIDE = 0.002, 0.25
_SECOND_REPLAYS = 0.35
"""The share of new futures in which the plan is replayed both with and without feedback."""
_MOST_REGULATING, _LEAST_REGULATING = 0.6, 0.05
_RESCUE_FADING, _IDLE_FADING = 0.93, 0.5
"""Of that share, after a round that left the plan failing, or did not improve a safe plan."""


@kernel
def simulate(search: Search) -> None:
    """Propose a trial, score it, and move on in the round."""
    own, trial, steps = search.feedback, search.feedback.trial, search.progress.steps
    go_to_start(search)
    if not search.simulation.cut:
        play(search, propose(search))
    if own.phase not in (REPLAY, REGULATE, RACE):
        (own.practice if own.phase == PRACTISE else own.fitting).steps += search.progress.steps - steps
    if search.simulation.cut and search.progress.simulations:
        return
    search.model.returns[0] = value = return_of(search, trial)
    widen_range(search, search.model.returns)
    search.progress.bounded |= trial.length == search.settings.horizon and trial.status == GOING
    if own.learner.replays and not search.simulation.cut:
        learn_from_trial(search)
    if own.phase == REPLAY:
        judge_replay(search)
    else:
        compare(search)
        move_on(search)
    publish(search)
    back_up_at_root(search, edge_of_plan(search), value)
    search.progress.simulations += 1


@kernel
def begin_replay(search: Search) -> None:
    own = search.feedback
    own.phase, own.done, own.start, own.steering = REPLAY, 0, 0, replay_steering(search)


@kernel
def judge_replay(search: Search) -> None:
    own = search.feedback
    own.trial.score = return_of(search, own.trial)
    is_better = own.done == 0 or own.trial.score > own.leader.score
    if own.done:
        add_points(search, OPEN_LOOP, 1.0 if is_better == (own.steering == OPEN_LOOP) else -1.0)
    if is_better:
        take_over(search, own.leader, own.trial)
    if own.done == 0 and own.races and not own.is_new and search.model.rng.random() < _SECOND_REPLAYS:
        own.done, own.steering = 1, GAINS if own.steering == OPEN_LOOP else OPEN_LOOP
    else:
        adopt_replay(search)


@kernel
def adopt_replay(search: Search) -> None:
    own = search.feedback
    take_over(search, own.plan, own.leader)
    measure_rates(search)
    own.first_seen = min(
        int(own.features > 0 and math.isnan(own.plan.features[0])), max(own.plan.length - 1, 0)
    )
    rival = draw_rival(search) if own.races and not own.is_new else OPEN_LOOP
    if own.resumes and own.riccati.may_fit:
        begin_ascent(search)
    elif rival == OPEN_LOOP:
        begin_round(search)
    else:
        own.phase, own.done, own.start, own.steering = RACE, 0, own.first_seen, rival
    own.resumes = False


@kernel
def is_failing(search: Search) -> bool:
    """An ending that every rollout shares is a clock's."""
    return search.feedback.can_fail and fails(search, search.feedback.plan)


@kernel
def regulating_share(search: Search) -> float:
    """Of the rounds. It falls while regulators do not help."""
    regulator = search.feedback.regulator
    if is_failing(search):
        return max(_MOST_REGULATING * _RESCUE_FADING**regulator.failed_rescues, _LEAST_REGULATING)
    share = max(_MOST_REGULATING * _IDLE_FADING**regulator.idle_rounds, _LEAST_REGULATING)
    return share if regulator.terms and not search.feedback.is_new else 0.0


@kernel
def begin_round(search: Search) -> None:
    own, plan, rng = search.feedback, search.feedback.plan, search.model.rng
    spent = own.practice.steps + own.fitting.steps
    own.done, own.start = 0, own.first_seen
    if own.riccati.may_fit and rng.random() < regulating_share(search):
        own.phase, own.steering, own.regulator.has_helped = REGULATE, DESIGN, False
    elif is_trained(search) and own.practice.steps < own.practice_share * spent:
        own.phase, own.steering = PRACTISE, POLICY
        if search.settings.deterministic:
            own.start = max(int(plan.length * rng.random() ** 2), own.first_seen)
    else:
        own.phase, own.start = SAMPLE, 0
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
    may_be_lucky = own.phase in (SAMPLE, PRACTISE, RACE) and not (
        is_certain or own.is_new or is_failing(search)
    )
    is_better = trial.score > own.leader.score and not may_be_lucky
    if is_better:
        take_over(search, own.leader, trial)
        if not own.follows_plan:
            own.tail = POLICY if own.steering == POLICY else REGULATOR

    if own.phase == SAMPLE:
        own.scores[own.done] = trial.score
    elif own.phase == ASCEND:
        own.stride = min(max(own.stride * (1.5 if is_better else 0.6), _SHORTEST_STRIDE), _LONGEST_STRIDE)
    elif own.phase == REGULATE:
        own.regulator.has_helped |= is_better
        judge_design(search)
    elif own.phase == RACE:
        judge_race(search)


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
    if own.phase != REPLAY and own.leader.score > own.plan.score:
        if own.phase not in (REGULATE, RACE):
            (own.practice if own.phase == PRACTISE else own.fitting).gain += own.leader.score - own.plan.score
        take_over(search, own.plan, own.leader)
        own.plan.score = own.leader.score = return_of(search, own.plan)


@kernel
def end_round(search: Search) -> None:
    own, model, regulator = search.feedback, search.model, search.feedback.regulator
    if own.phase == REGULATE and has_model(search):
        regulator.failed_rescues = regulator.failed_rescues + 1 if is_failing(search) else 0
        regulator.idle_rounds = max(regulator.idle_rounds + (-1 if regulator.has_helped else 1), 0)
    elif own.phase in (AVERAGE, ASCEND):
        own.rounds, own.is_new = own.rounds + 1, False
        for part in range(model.dimensions):
            own.action[part] += (own.plan.actions[part] - own.action[part]) * 2 / (own.rounds + 1)
    if search.settings.deterministic:
        begin_round(search)
    else:
        model.future = model.rng.integers(2**53)
        begin_replay(search)


@kernel
def publish(search: Search) -> None:
    """Show the plan as the best sequence. Under chance its first action is a rival's or a mean."""
    own, model, best = search.feedback, search.model, search.sequences.best
    best.length, best.ends = max(own.plan.length, 1), own.plan.status == TERMINATED
    best.value, search.sequences.valued = return_of(search, own.plan), True
    copy(best.vectors, own.plan.actions, best.length * model.dimensions)
    rival = leading_rival(search)
    if rival != OPEN_LOOP and not own.first_seen:
        clear(model.vector, model.dimensions)
        steer(search, rival, own.plan.features, 0, 1.0)
        for part in range(model.dimensions):
            best.vectors[part] = snap(model, part, finite(model.vector[part]))
    elif own.rounds and not search.settings.deterministic:
        for part in range(model.dimensions):
            best.vectors[part] = snap(model, part, own.action[part])
