"""NRPA's policy: for each level, a weight for every code that has been adapted.

Codes are numbered in the order in which they come. A level that ends takes its own, the latest, with it.
"""

import math

from mctsplan.model.interface import invoke
from mctsplan.native.bits import mix
from mctsplan.native.jit import inlined, kernel
from mctsplan.native.structs import Array, f32
from mctsplan.search.data.search import Search
from mctsplan.search.data.sequences import Policy

UNKNOWN = 0
"""The number of every code that has none. Its weight stays 0."""
_FIRST_MASK = 2**10 - 1


@inlined
def find_slot(policy: Policy, code: int) -> int:
    slot = mix(code) & policy.slot_mask
    while policy.slots[slot] != UNKNOWN and policy.codes[policy.slots[slot]] != code:
        slot = (slot + 1) & policy.slot_mask
    return slot


@kernel
def number_of(policy: Policy, code: int, weights: Array[f32]) -> int:
    """The code's number. A new code gets one while there is room, and a weight of 0."""
    slot = find_slot(policy, code)
    number = policy.slots[slot]
    if number != UNKNOWN or policy.count == policy.room:
        return number
    number = policy.slots[slot] = policy.count
    policy.codes[number] = code
    policy.before[number] = weights[number] = 0.0
    policy.count += 1
    if 8 * policy.count > policy.slot_mask and policy.slot_mask < 2 * policy.room - 1:
        count = policy.count
        forget(policy, 1)
        policy.slot_mask, policy.count = 2 * policy.slot_mask + 1, count
        for known in range(1, count):
            policy.slots[find_slot(policy, policy.codes[known])] = known
    return number


@kernel
def forget(policy: Policy, count: int) -> None:
    """Keep the first `count` numbers. Taking the latest first leaves no gap in any chain of probes."""
    while policy.count > count:
        policy.count -= 1
        policy.slots[find_slot(policy, policy.codes[policy.count])] = UNKNOWN


@kernel
def clear(policy: Policy) -> None:
    forget(policy, 1)
    policy.count, policy.slot_mask = 1, _FIRST_MASK


@kernel
def score_actions(search: Search, weights: Array[f32]) -> int:
    """List the legal actions, with weight + prior as their scores; return the place of the highest."""
    model, policy = search.model, search.nest.policy
    invoke(model, model.list_legal)
    if model.find_priors:
        invoke(model, model.find_priors)
    favourite, top = 0, -math.inf
    for place in range(model.legal_count):
        if not model.names_actions:
            model.codes[place] = model.stop * model.action_count + model.legal[place]
        prior = model.scores[place] if model.find_priors else 0.0
        score = model.scores[place] = prior + weights[policy.slots[find_slot(policy, model.codes[place])]]
        if score > top:
            favourite, top = place, score
    return favourite
