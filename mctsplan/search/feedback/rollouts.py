"""Playing a changed plan under feedback."""

from mctsplan.model.interface import GOING, TERMINATED, invoke, load_state, rewind, save_state, snap
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import kernel
from mctsplan.native.structs import Array
from mctsplan.search.core.step import step_within_budget
from mctsplan.search.data.feedback import REPLAY, Trajectory
from mctsplan.search.data.search import Search
from mctsplan.search.feedback.regulator import learn_step
from mctsplan.search.feedback.scores import finite, measure_stray, score

_CHECKPOINT = -1


@kernel
def go_to_start(search: Search) -> None:
    """Bring the model to the round's first perturbed step, which is saved on the first way there."""
    own, model = search.feedback, search.model
    if own.start and own.done:
        load_state(model, own.checkpoint)
        model.status = GOING
        return
    rewind(model)
    if own.start:
        for depth in range(own.start):
            copy(model.vector, own.plan.actions + depth * model.dimensions, model.dimensions)
            if not step_within_budget(search) or model.status != GOING:
                search.simulation.cut = True
                return
        save_state(model, own.checkpoint, _CHECKPOINT)


@kernel
def play(search: Search, offsets: Array[float]) -> None:
    """Play the plan plus these offsets as the trial."""
    own, model, trial, plan = search.feedback, search.model, search.feedback.trial, search.feedback.plan
    count, is_replay = own.regulator.features, own.phase == REPLAY
    copy(trial.rewards, plan.rewards, own.start)
    copy(trial.strays, plan.strays, own.start)
    trial.length, trial.status = own.start, GOING
    describe(search, trial)
    for depth in range(own.start, search.settings.horizon):
        if depth == own.margin.start and not is_replay and score(search, trial, 0.0) <= plan.score:
            break  # surviving the margin could not make it the better
        choose_action(search, depth, offsets + depth * model.dimensions)
        if not step_within_budget(search) or search.simulation.cut:
            return
        trial.rewards[depth], trial.length, trial.status = model.rewards[0], depth + 1, model.status
        if model.status == TERMINATED:
            break
        if model.values_leaves and (model.status != GOING or depth + 1 == search.settings.horizon):
            invoke(model, model.value_leaf)
            trial.rewards[depth] += model.discount * model.rewards[0]
        describe(search, trial)
        trial.strays[depth] = measure_stray(search)
        if count and not is_replay and depth < plan.length - (plan.status == TERMINATED):
            learn_step(search, depth)
        if model.status != GOING:
            break


@kernel
def describe(search: Search, trial: Trajectory) -> None:
    count = search.feedback.regulator.features
    if count:
        invoke(search.model, search.model.describe)
        copy(trial.features + trial.length * count, search.model.features, count)


@kernel
def choose_action(search: Search, depth: int, offset: Array[float]) -> None:
    """With a lag, it repeats the stretch of the plan that precedes the round's start."""
    own, model, count = search.feedback, search.model, search.feedback.regulator.features
    source = own.start - own.lag + (depth - own.start) % own.lag if own.lag else depth
    seen, planned = own.trial.features + depth * count, own.plan.features + source * count
    for part in range(model.dimensions):
        cell, correction = source * model.dimensions + part, 0.0
        for feature in range(count if own.steers and source < own.plan.length else 0):
            gap = finite(seen[feature] - planned[feature])
            correction += own.regulator.gains[cell * count + feature] * gap
        model.vector[part] = snap(model, part, own.plan.actions[cell] + finite(correction) + offset[part])
    copy(own.trial.actions + depth * model.dimensions, model.vector, model.dimensions)


@kernel
def take_over(search: Search, target: Trajectory, source: Trajectory) -> None:
    """Copy the steps from the round's start on."""
    start, size, count = search.feedback.start, search.model.dimensions, search.feedback.regulator.features
    steps = source.length - start
    target.length, target.status, target.score = source.length, source.status, source.score
    copy(target.rewards, source.rewards, source.length)
    copy(target.strays, source.strays, source.length)
    copy(target.actions + start * size, source.actions + start * size, steps * size)
    copy(target.features + start * count, source.features + start * count, (steps + 1) * count)
