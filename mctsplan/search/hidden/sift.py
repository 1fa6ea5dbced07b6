"""The particle filter's inner loop: step each particle, and keep those that agree with what was observed."""

from mctsplan.model.interface import (
    GOING,
    TERMINATED,
    ModelInterface,
    invoke,
    is_legal,
    load_state,
    save_state,
)
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import entry, inlined
from mctsplan.native.structs import Array, Struct, struct
from mctsplan.search.hidden.follow import history_key

# Sieve.action, besides a code
STAY, ANY = -1, -2


@struct
class Sieve(Struct):
    interface: ModelInterface
    action: int
    vector: Array[float]  # [dimensions]
    seen: Array[float]  # [percept_size]
    conditions: bool  # else every particle that goes on is kept
    perturbations: int  # of a parent that is `used`

    parents: Array[int]  # [parent_count, state_words]
    parent_count: int
    used: Array[bool]  # [parent_count]
    order: Array[int]  # [wanted]: the parents to try, round after round
    wanted: int
    most_tries: int

    tries: int
    count: int
    endings: int  # the tries that agreed, and terminated
    kept: Array[int]  # [wanted, state_words]
    weights: Array[float]  # [wanted]
    record_room: int
    recorded: int
    state_keys: Array[int]  # [record_room]: of the first tries, whether kept or not
    percept_keys: Array[int]  # [record_room]


@entry
def sift(sieve: Sieve) -> None:
    model, words = sieve.interface, sieve.interface.state_words
    sieve.tries = sieve.count = sieve.endings = sieve.recorded = 0
    target = history_key(0, sieve.seen, model.observation_size)
    while sieve.count < sieve.wanted and sieve.tries < sieve.most_tries:
        parent = sieve.order[sieve.tries % sieve.wanted]
        sieve.tries += 1
        load_state(model, sieve.parents + parent * words)
        for _ in range(sieve.perturbations if sieve.used[parent] and model.perturb else 0):
            invoke(model, model.perturb)
        sieve.used[parent] = True
        weight = agreement(sieve, target) if move(sieve) else 0.0
        if weight > 0 and model.status == TERMINATED:
            sieve.endings += 1
        elif weight > 0:
            save_state(model, sieve.kept + sieve.count * words, sieve.parent_count + sieve.count)
            sieve.weights[sieve.count] = weight
            sieve.count += 1


@inlined
def move(sieve: Sieve) -> bool:
    """Play the action, if it is legal here."""
    model = sieve.interface
    model.status, model.action = GOING, sieve.action
    if sieve.action == STAY:
        return True
    if model.dimensions:
        copy(model.vector, sieve.vector, model.dimensions)
    elif sieve.action == ANY:
        invoke(model, model.list_legal)
        model.action = model.legal[model.rng.integers(model.legal_count)]
    elif not is_legal(model, sieve.action):
        return False
    invoke(model, model.step)
    return True


@inlined
def agreement(sieve: Sieve, target: int) -> float:
    model, key, records = sieve.interface, 0, sieve.recorded < sieve.record_room
    if records or (sieve.conditions and not model.find_likelihood):
        invoke(model, model.observe)
        key = history_key(0, model.observation, model.observation_size)
    if records:
        invoke(model, model.find_key)
        sieve.state_keys[sieve.recorded], sieve.percept_keys[sieve.recorded] = model.key, key
        sieve.recorded += 1
    if not sieve.conditions:
        return 1.0
    if not model.find_likelihood:
        return 1.0 * (key == target)
    copy(model.observation, sieve.seen, model.observation_size)
    invoke(model, model.find_likelihood)
    return model.likelihood
