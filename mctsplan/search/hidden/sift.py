"""The particle filter's inner loop: step each particle, and keep those that agree with what was observed."""

from mctsplan.model.port import GOING, TERMINATED, Port, invoke, is_legal, load_state, save_state
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import entry, inlined
from mctsplan.native.structs import Array, Struct, struct
from mctsplan.search.hidden.follow import history_key

# Sieve.action, besides a code
STAY, ANY = -1, -2


@struct
class Sieve(Struct):
    port: Port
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
    port, words = sieve.port, sieve.port.state_words
    sieve.tries = sieve.count = sieve.endings = sieve.recorded = 0
    target = history_key(0, sieve.seen, port.percept_size)
    while sieve.count < sieve.wanted and sieve.tries < sieve.most_tries:
        parent = sieve.order[sieve.tries % sieve.wanted]
        sieve.tries += 1
        load_state(port, sieve.parents + parent * words)
        for _ in range(sieve.perturbations if sieve.used[parent] and port.perturb else 0):
            invoke(port, port.perturb)
        sieve.used[parent] = True
        weight = agreement(sieve, target) if move(sieve) else 0.0
        if weight > 0 and port.status == TERMINATED:
            sieve.endings += 1
        elif weight > 0:
            save_state(port, sieve.kept + sieve.count * words, sieve.parent_count + sieve.count)
            sieve.weights[sieve.count] = weight
            sieve.count += 1


@inlined
def move(sieve: Sieve) -> bool:
    """Play the action, if it is legal here."""
    port = sieve.port
    port.status, port.action = GOING, sieve.action
    if sieve.action == STAY:
        return True
    if port.dimensions:
        copy(port.vector, sieve.vector, port.dimensions)
    elif sieve.action == ANY:
        invoke(port, port.list_legal)
        port.action = port.legal[port.rng.integers(port.legal_count)]
    elif not is_legal(port, sieve.action):
        return False
    invoke(port, port.step)
    return True


@inlined
def agreement(sieve: Sieve, target: int) -> float:
    port, key, records = sieve.port, 0, sieve.recorded < sieve.record_room
    if records or (sieve.conditions and not port.judge):
        invoke(port, port.observe)
        key = history_key(0, port.percept, port.percept_size)
    if records:
        invoke(port, port.find_key)
        sieve.state_keys[sieve.recorded], sieve.percept_keys[sieve.recorded] = port.key, key
        sieve.recorded += 1
    if not sieve.conditions:
        return 1.0
    if not port.judge:
        return 1.0 * (key == target)
    copy(port.percept, sieve.seen, port.percept_size)
    invoke(port, port.judge)
    return port.likelihood
