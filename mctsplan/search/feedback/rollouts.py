"""Playing a changed plan under feedback."""

import math

from mctsplan.model.interface import GOING, TERMINATED, invoke, load_state, rewind, save_state, snap
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import kernel
from mctsplan.native.structs import Array
from mctsplan.search.core.step import step_within_budget
from mctsplan.search.data.feedback import DESIGN, GAINS, OPEN_LOOP, POLICY, REPLAY, Trajectory
from mctsplan.search.data.search import Search
from mctsplan.search.feedback.actor_critic import act, policy_action
from mctsplan.search.feedback.local_models import learn_step
from mctsplan.search.feedback.numbers import dot, finite

_CHECKPOINT = -1


@kernel
def go_to_start(search: Search) -> None:
    """Bring the model to the round's first perturbed step, which is saved on the first way there."""
    own, model = search.feedback, search.model
    if own.start and own.done:
        load_state(model, own.checkpoint)
        model.status, model.env_rng._state = GOING, own.checkpoint_stream
        return
    rewind(model)
    if own.start:
        for depth in range(own.start):
            copy(model.vector, own.plan.actions + depth * model.dimensions, model.dimensions)
            if not step_within_budget(search) or model.status != GOING:
                search.simulation.cut = True
                return
        save_state(model, own.checkpoint, _CHECKPOINT)
        own.checkpoint_stream = model.env_rng._state


@kernel
def play(search: Search, offsets: Array[float]) -> None:
    """Play the trial, with these offsets added to its actions."""
    own, model, trial, plan = search.feedback, search.model, search.feedback.trial, search.feedback.plan
    is_near_plan = own.features > 0 and own.follows_plan and own.phase != REPLAY
    copy(trial.rewards, plan.rewards, own.start)
    trial.length, trial.status = own.start, GOING
    describe(search, trial)
    for depth in range(own.start, search.settings.horizon):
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
        if is_near_plan and depth < plan.length - (plan.status == TERMINATED):
            learn_step(search, depth)
        if model.status != GOING:
            break


@kernel
def describe(search: Search, trial: Trajectory) -> None:
    count = search.feedback.features
    if count:
        invoke(search.model, search.model.describe)
        copy(trial.features + trial.length * count, search.model.features, count)


@kernel
def choose_action(search: Search, depth: int, offset: Array[float]) -> None:
    """The plan's action, and how differently the steering acts here than in the plan's state."""
    own, model, size = search.feedback, search.model, search.model.dimensions
    is_planned, steering = own.follows_plan and depth < own.plan.length, own.steering
    if own.follows_plan and not is_planned and steering != POLICY:
        steering = own.tail
    for part in range(size):
        planned = own.plan.actions[depth * size + part] if is_planned or steering == OPEN_LOOP else 0.0
        model.vector[part] = planned + offset[part]
    seen, expected = own.trial.features + depth * own.features, own.plan.features + depth * own.features
    is_unseen = is_planned and own.features > 0 and math.isnan(seen[0] - expected[0])
    if steering != OPEN_LOOP and not is_unseen:
        steer(search, steering, seen, depth, 1.0)
        if is_planned:
            steer(search, steering, expected, depth, -1.0)
    for part in range(size):
        model.vector[part] = snap(model, part, finite(model.vector[part]))
    copy(own.trial.actions + depth * size, model.vector, size)


@kernel
def steer(search: Search, steering: int, features: Array[float], depth: int, sign: float) -> None:
    """Add its action in a state to the model's vector, or subtract it."""
    own, model, count = search.feedback, search.model, search.feedback.features
    if steering == POLICY:
        act(search, features)
    for part in range(model.dimensions):
        if steering == POLICY:
            action = policy_action(search, part)
        elif steering == GAINS:
            action = dot(own.local.gains + (depth * model.dimensions + part) * count, features, count)
        else:
            table = own.regulator.gains if steering == DESIGN else own.regulator.best_gains
            gains = table + part * (count + 1)
            action = dot(gains, features, count) + gains[count]
        model.vector[part] += sign * action


@kernel
def take_over(search: Search, target: Trajectory, source: Trajectory) -> None:
    """Copy the steps from the round's start on."""
    start, size, count = search.feedback.start, search.model.dimensions, search.feedback.features
    steps = source.length - start
    target.length, target.status, target.score = source.length, source.status, source.score
    copy(target.rewards, source.rewards, source.length)
    copy(target.actions + start * size, source.actions + start * size, steps * size)
    copy(target.features + start * count, source.features + start * count, (steps + 1) * count)
