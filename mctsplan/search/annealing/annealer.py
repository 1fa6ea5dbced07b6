"""One move of simulated annealing: playing a changed sequence as briefly as possible, and judging it.

A move starts from the last checkpoint before its change. It ends early if it comes back to the current
sequence's state, or falls further behind than nearly all accepted moves do.
"""

import math

from mctsplan.model.interface import HALTED, TERMINATED, invoke
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.annealing.moves import draw_move, draw_span, edit_script, take_waiting
from mctsplan.search.data.annealing import CHECKPOINTS, EDITS, SUBSTITUTE
from mctsplan.search.data.search import Search
from mctsplan.search.sequences.checkpoints import go_to_checkpoint, save_checkpoint
from mctsplan.search.sequences.finish import credit_first_action, finish
from mctsplan.search.sequences.play import budget_used, is_open, play_stretch, steps_allowed

_PYTHON_CHECKPOINTS, _LEAST_STRIDE = 12, 4
"""Saving a state in Python costs several steps."""
_REPAIR_COST = 2
"""A step under DEFER or SKIP takes about as long as this many others."""
_FULL_EVERY, _SLACK_RISE, _SLACK_FALL = 16, 1.2, 0.985
"""One move in so many is never rejected early. Those set the slacks, which 92% of them keep within."""
_ADJUSTMENTS = 60
"""The temperature can change by a factor of e about this often in a stage."""
_ROUNDING = 1e-12


@kernel
def adopt_script(search: Search, shared: int, length: int) -> None:
    """Make the script the current sequence. Its first `shared` actions are those of the last one."""
    own, model, sequences = search.annealing, search.model, search.sequences
    count = _PYTHON_CHECKPOINTS if model.in_python else CHECKPOINTS
    if length >= count * own.checkpoints.stride or not own.has_start:
        own.checkpoints.stride, shared = max(length // count + 1, _LEAST_STRIDE), 0
    go_to_checkpoint(model, own.checkpoints, shared // own.checkpoints.stride)
    while play_to(search, model.stop + own.checkpoints.stride, length) and model.stop < length:
        number = model.stop // own.checkpoints.stride
        save_checkpoint(model, own.checkpoints, number)
        if model.in_python:
            invoke(model, model.find_key)
            own.keys[number] = model.key
    record = sequences.best.value
    own.has_start = finish(search)
    own.own_value = max(own.own_value, sequences.current.value) if own.has_start else own.own_value
    if sequences.best.value > record:
        credit_first_action(search)


@kernel
def play_to(search: Search, depth: int, given: int) -> bool:
    """Follow the script's first `given` actions, and then the policy; return whether play can go on."""
    model = search.model
    while model.stop < depth:
        steps = min(steps_allowed(search), depth - model.stop)
        if steps == 0:
            return False
        play_stretch(search, steps, given)
    search.simulation.cut = model.status == HALTED
    return is_open(search)


@kernel
def try_move(search: Search) -> None:
    own, model, current = search.annealing, search.model, search.sequences.current
    move, steps = draw_move(search), search.progress.steps
    edit, repair = move % EDITS, move // EDITS
    own.tried += 1
    last = draw_span(search, edit)
    go_to_checkpoint(model, own.checkpoints, own.first // own.checkpoints.stride)
    if not play_to(search, own.first, current.length):
        return
    edit_script(search, edit, last)

    least = current.value + own.temperature * math.log(1.0 - model.rng.random())
    is_full = own.tried % _FULL_EVERY == 0 or own.temperature == 0
    value = current.value if is_unchanged(search, own.length) else play_move(search, repair, least, is_full)
    if search.simulation.cut:
        return
    gain = value - current.value if abs(value - current.value) > _ROUNDING * abs(current.value) else 0.0
    own.moves[move].cost += 1 + (search.progress.steps - steps) * (_REPAIR_COST if repair else 1)
    own.moves[move].gain += max(gain, 0.0)
    is_accepted = gain >= 0 or value >= least
    if gain < 0:
        adjust_temperature(search, gain, is_accepted)
    if is_accepted and not is_unchanged(search, own.length):
        if is_full and own.temperature:
            adjust_slacks(search)
        adopt_script(search, own.first, own.length)
    else:
        copy(model.script + own.first, current.actions + own.first, current.length - own.first)
        search.progress.simulations += 1


@kernel
def is_unchanged(search: Search, length: int) -> bool:
    current, place = search.sequences.current, search.annealing.first
    while place < length == current.length and search.model.script[place] == current.actions[place]:
        place += 1
    return place == length == current.length


@kernel
def play_move(search: Search, repair: int, least: float, is_full: bool) -> float:
    """The value of the edited script, which becomes what was played; −∞ if it was given up."""
    own, model, current = search.annealing, search.model, search.sequences.current
    head, goes_on, stride = own.first, True, own.checkpoints.stride
    own.lags[0] = own.lags[1] = 0.0
    if repair != SUBSTITUTE:
        copy(own.waiting + head, model.script + head, own.length - head)
    while goes_on:
        number = model.stop // stride + 1
        while repair != SUBSTITUTE and head < own.length and model.stop < number * stride:
            if not steps_allowed(search):
                break
            head = take_waiting(search, head, repair)
        goes_on = play_to(search, number * stride, own.length if repair == SUBSTITUTE else 0)
        if goes_on and model.stop < current.length:
            lead, is_past = (
                model.returns[0] - own.checkpoints.points[number].gain,
                model.stop >= own.rejoins_at,
            )
            if is_past and has_rejoined(search, number) and is_in_step(search, repair, head):
                copy(model.script + model.stop, current.actions + model.stop, current.length - model.stop)
                return current.value + lead
            own.lags[int(is_past)] = max(own.lags[int(is_past)], least - current.value - lead)
            if not is_full and own.lags[int(is_past)] > own.slacks[int(is_past)]:
                return -math.inf
        elif goes_on and model.stop > 2 * current.length + 64:
            return -math.inf
    own.length = model.stop
    if model.status != TERMINATED and search.settings.must_end:
        return -math.inf
    if model.status != TERMINATED and model.values_leaves:
        invoke(model, model.value_leaf)
        return model.returns[0] + model.weight * model.rewards[0]
    return model.returns[0]


@inlined
def is_in_step(search: Search, repair: int, head: int) -> bool:
    return repair == SUBSTITUTE or head == search.model.stop


@kernel
def has_rejoined(search: Search, number: int) -> bool:
    """Whether the model is in this checkpoint's state. A key in Python is slow, so one is tried."""
    own, model, word = search.annealing, search.model, 0
    if model.in_python:
        if model.stop >= own.rejoins_at + own.checkpoints.stride:
            return False
        invoke(model, model.find_key)
        return model.key == own.keys[number]
    saved = own.checkpoints.states + number * model.state_words
    while word < model.state_words and saved[word] == model.state[word]:
        word += 1
    return word == model.state_words


@kernel
def adjust_slacks(search: Search) -> None:
    own = search.annealing
    for part in range(2):
        if own.lags[part] > own.slacks[part]:
            own.slacks[part] = max(own.slacks[part] * _SLACK_RISE, own.lags[part] / 4)
        else:
            own.slacks[part] *= _SLACK_FALL


@kernel
def adjust_temperature(search: Search, gain: float, is_accepted: bool) -> None:
    """Steer the share of worse sequences that are accepted, which needs no scale of the rewards."""
    own = search.annealing
    if own.temperature == 0:
        own.temperature = -gain / 20 if gain > -math.inf else 0.0
        own.slacks[0] = own.slacks[1] = 20 * own.temperature
        return
    done = min(max((budget_used(search) - own.began) / (own.end - own.began), 1e-9), 1.0)
    share = own.hot * (own.cold / own.hot) ** done
    rate = min(max(_ADJUSTMENTS * done / (share * own.tried), 0.01), 0.5)
    own.temperature *= math.exp(rate * (share - is_accepted))
