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
from mctsplan.search.children.histories import history_key

# Special values of `UpdateLoop.action`: take no step, or take a random legal one.
STAY, ANY = -1, -2


@struct
class UpdateLoop(Struct):
    """The inputs and outputs of `update_particles`."""

    interface: ModelInterface
    action: int
    vector: Array[float]  # [dimensions]
    seen: Array[float]  # [observation_size]
    conditions: bool  # whether to compare with `seen`; if not, every particle that can step is kept
    perturbations: int  # how often a parent is perturbed when it has been `used` before

    parents: Array[int]  # [parent_count, state_words]
    parent_count: int
    used: Array[bool]  # [parent_count]
    order: Array[int]  # [wanted]: the parents to try, round after round
    wanted: int
    most_tries: int

    tries: int
    count: int
    endings: int  # the tries that agreed with the observation but ended the episode
    kept: Array[int]  # [wanted, state_words]
    weights: Array[float]  # [wanted]
    record_room: int  # how many of the first tries to record the keys of, whether kept or not
    recorded: int
    state_keys: Array[int]  # [record_room]
    observation_keys: Array[int]  # [record_room]


@entry
def update_particles(loop: UpdateLoop) -> None:
    model, words = loop.interface, loop.interface.state_words
    loop.tries = loop.count = loop.endings = loop.recorded = 0
    target = history_key(0, loop.seen, model.observation_size)
    while loop.count < loop.wanted and loop.tries < loop.most_tries:
        parent = loop.order[loop.tries % loop.wanted]
        loop.tries += 1
        load_state(model, loop.parents + parent * words)
        for _ in range(loop.perturbations if loop.used[parent] and model.perturb else 0):
            invoke(model, model.perturb)
        loop.used[parent] = True
        weight = weight_of(loop, target) if move(loop) else 0.0
        if weight > 0 and model.status == TERMINATED:
            loop.endings += 1
        elif weight > 0:
            save_state(model, loop.kept + loop.count * words, loop.parent_count + loop.count)
            loop.weights[loop.count] = weight
            loop.count += 1


@inlined
def move(loop: UpdateLoop) -> bool:
    """Play the action, and return whether it was legal."""
    model = loop.interface
    model.status, model.action = GOING, loop.action
    if loop.action == STAY:
        return True
    if model.dimensions:
        copy(model.vector, loop.vector, model.dimensions)
    elif loop.action == ANY:
        invoke(model, model.list_legal)
        model.action = model.legal[model.rng.integers(model.legal_count)]
    elif not is_legal(model, loop.action):
        return False
    invoke(model, model.step)
    return True


@inlined
def weight_of(loop: UpdateLoop, target: int) -> float:
    """The likelihood of the observation in the present state; 0 or 1 if the model has no likelihood."""
    model, key, records = loop.interface, 0, loop.recorded < loop.record_room
    if records or (loop.conditions and not model.find_likelihood):
        invoke(model, model.observe)
        key = history_key(0, model.observation, model.observation_size)
    if records:
        invoke(model, model.find_key)
        loop.state_keys[loop.recorded], loop.observation_keys[loop.recorded] = model.key, key
        loop.recorded += 1
    if not loop.conditions:
        return 1.0
    if not model.find_likelihood:
        return 1.0 * (key == target)
    copy(model.observation, loop.seen, model.observation_size)
    invoke(model, model.find_likelihood)
    return model.likelihood
