"""The rounds of the search with feedback. The models only propose: a plan changes when a rollout beats it.

A round perturbs the plan at random, tries the mean of the best perturbations, fits the regulator to all
those rollouts, and tries a few steps along its gradient. Under chance each round meets a future of its own.
"""

import math

from mctsplan.model.interface import GOING, TERMINATED, snap
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import kernel
from mctsplan.search.core.returns import widen_range
from mctsplan.search.data.feedback import ASCEND, AVERAGE, REPLAY, SAMPLE
from mctsplan.search.data.search import Search
from mctsplan.search.feedback.proposals import propose
from mctsplan.search.feedback.regulator import fit
from mctsplan.search.feedback.rollouts import go_to_start, play, take_over
from mctsplan.search.feedback.scores import USUAL_STRAY, adapt_caution, fails, has_margin, return_of, score
from mctsplan.search.sequences.best import back_up_at_root, edge_of_plan

_STEERED_SHARE = 0.6
"""Of the rounds. Feedback undoes a part of each change, so the others can leave the plan further behind."""
_REPAIR_SHARE, _SHORTEST_REPAIR = 0.5, 8
_ASCENTS = 2
_SHORTEST_STRIDE, _LONGEST_STRIDE = 0.002, 0.25


@kernel
def simulate(search: Search) -> None:
    """Propose a trial, score it, and move on in the round."""
    own, trial = search.feedback, search.feedback.trial
    go_to_start(search)
    if not search.simulation.cut:
        play(search, propose(search))
    if search.simulation.cut and search.progress.simulations:
        return
    search.model.returns[0] = return_of(search, trial)
    widen_range(search, search.model.returns)
    search.progress.bounded |= trial.length == search.settings.horizon and trial.status == GOING
    if own.phase == REPLAY:
        adopt_replay(search)
    else:
        compare(search)
    publish(search)
    back_up_at_root(search, edge_of_plan(search), return_of(search, trial))
    search.progress.simulations += 1


@kernel
def adopt_replay(search: Search) -> None:
    own, plan, total = search.feedback, search.feedback.plan, 0.0
    take_over(search, plan, own.trial)
    going = min(plan.length - (plan.status != GOING), own.margin.start)
    for depth in range(going):
        total += plan.rewards[depth]
    own.rate = total / max(going, 1)
    if not search.settings.deterministic:  # a new future shows how risky the plan is
        adapt_caution(search)
    plan.score = own.leader.score = score(search, plan, USUAL_STRAY)
    if own.resumes and own.regulator.may_fit:
        begin_ascent(search)
    else:
        begin_round(search)
    own.resumes = False


@kernel
def begin_round(search: Search) -> None:
    """Where the plan fails, some rounds only repair its ending, which takes fewer steps."""
    own, plan, rng, horizon = search.feedback, search.feedback.plan, search.model.rng, search.settings.horizon
    own.phase, own.done, own.start, own.stop = SAMPLE, 0, 0, own.margin.start
    is_precious = has_margin(search) and plan.length > own.margin.start  # without feedback it would fall
    own.steers = is_precious or rng.random() < _STEERED_SHARE
    if own.can_fail and fails(search, plan) and rng.random() < _REPAIR_SHARE:
        length = int(_SHORTEST_REPAIR * (horizon / _SHORTEST_REPAIR) ** rng.random())
        own.start, own.stop = max(plan.length - max(length, 1), 0), horizon


@kernel
def begin_ascent(search: Search) -> None:
    own = search.feedback
    fit(search)
    own.phase, own.done, own.start, own.steers = ASCEND, 0, 0, True


@kernel
def compare(search: Search) -> None:
    own, trial, plan = search.feedback, search.feedback.trial, search.feedback.plan
    trial.score = score(search, trial, USUAL_STRAY)
    ends_sooner = trial.status == TERMINATED and trial.length < plan.length + (plan.status == GOING)
    own.can_fail |= ends_sooner and trial.score < plan.score
    # Under chance, the best of the random trials may only suit this round's future.
    may_be_lucky = own.phase == SAMPLE and not (search.settings.deterministic or fails(search, plan))
    is_better = trial.score > own.leader.score and not may_be_lucky
    if is_better:
        take_over(search, own.leader, trial)
    own.done += 1
    if own.phase == SAMPLE:
        own.scores[own.done - 1] = -math.inf if own.lag else trial.score
        own.phase = AVERAGE if own.done == own.size else SAMPLE
        return

    adopt_leader(search)
    if own.phase == ASCEND:
        own.stride = min(max(own.stride * (1.5 if is_better else 0.6), _SHORTEST_STRIDE), _LONGEST_STRIDE)
    if own.phase == AVERAGE and own.regulator.may_fit:
        begin_ascent(search)
    elif own.phase == AVERAGE or own.done == _ASCENTS:
        end_round(search)


@kernel
def adopt_leader(search: Search) -> None:
    if search.feedback.leader.score > search.feedback.plan.score:
        take_over(search, search.feedback.plan, search.feedback.leader)


@kernel
def end_round(search: Search) -> None:
    own, model = search.feedback, search.model
    own.rounds += 1
    for part in range(model.dimensions):
        own.action[part] += (own.plan.actions[part] - own.action[part]) * 2 / (own.rounds + 1)
    if search.settings.deterministic:
        begin_round(search)
    else:
        own.phase, own.start, own.steers, model.future = REPLAY, 0, True, model.rng.integers(2**53)


@kernel
def publish(search: Search) -> None:
    """Show the plan as the best sequence. Under chance its first action is averaged over the futures."""
    own, model, best = search.feedback, search.model, search.sequences.best
    best.length, best.ends = max(own.plan.length, 1), own.plan.status == TERMINATED
    best.value, search.sequences.valued = return_of(search, own.plan), True
    copy(best.vectors, own.plan.actions, best.length * model.dimensions)
    for part in range(model.dimensions if own.rounds and not search.settings.deterministic else 0):
        best.vectors[part] = snap(model, part, own.action[part])
