"""The table of functions, with their inputs and outputs, through which the core reaches a model."""

import math

import numpy as np

from mctsplan.native.effort import Effort
from mctsplan.native.intrinsics import call, call_python, copy
from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.native.random import Random
from mctsplan.native.structs import Array, Struct, i32, struct

# How the last step ended.
GOING = 0
TERMINATED = 1
TRUNCATED = 2
HALTED = 3  # the clock ran out during a Python model's simulation

# What a script can hold besides an action's code.
ASK = -1  # the rollout policy chooses
HOLD = -2  # repeat the last action if it is legal; ASK − n repeats the one n steps back
GIVEN = 0  # where actions are vectors: play the script's vector


@struct
class ModelInterface(Struct):
    """All that the search knows of a problem.

    To call a function, set its input fields, `invoke` it, and read its output fields.
    """

    # Each function is a compiled one's address or, `in_python`, a Python callable's id.
    in_python: bool
    step: int  # plays `action` or `vector` in a state that is GOING; sets rewards, status and player
    list_legal: int  # sets legal and legal_count
    propose: int  # sets vector
    roll_out: int  # plays from depth `start` to at most `stop`; adds to returns; sets weight, status, stop
    value_leaf: int  # sets rewards to the state's estimated value
    find_key: int  # sets key
    find_position: int  # sets key to a digest without the counters, once the adapter has been given them
    describe: int  # sets features, once the adapter has run `load_features`
    # The next three are 0 if the model lacks the methods.
    find_priors: int  # sets scores to the priors of the actions in legal, and codes if it `names_actions`
    find_bound: int  # sets rewards to the most that is still to be earned
    improve: int  # rewrites improved and improved_length, which start from the present state
    # For the enhancements for games; 0 if the model lacks the method. Each sets action, to −1 for none.
    draw: int  # what a rollout would play; never 0
    find_win: int  # an action that wins at once
    suggest: int  # the heuristic's choice
    allow: int  # leaves action as it is if a rollout may play it
    find_owners: int  # sets codes, not action, to the owner of each action
    continue_macro: int  # given the action just played, the next one of its macro-action
    # 0 unless the state is hidden.
    determinise: int  # replaces the state with determinisation `sample_number`, and counts that up
    observe: int  # sets observation to what `viewer` sees
    find_likelihood: int  # sets likelihood to that of observation
    perturb: int  # makes a small random change to what is hidden
    classify: int  # once the adapter has an abstraction: sets key, observation and steps_to_end under it
    # Only in Python. The core itself copies a compiled model's states.
    rewind: int
    reseed: int  # moves the problem's own generators to streams that depend only on the state of `env_rng`
    save: int  # keeps a snapshot under the handle in key
    load: int  # returns to the snapshot whose handle is in key

    players: int
    action_count: int  # 0 where actions are vectors
    dimensions: int  # 0 where actions are listed
    low: Array[float]  # [dimensions]
    high: Array[float]  # [dimensions]
    precision: Array[int]  # [dimensions]: DOUBLE, SINGLE or WHOLE
    shrinkage: float  # 0 draws vectors from the whole range, and 1 only from its middle
    masked: bool
    blind: bool  # no mask, policy or proposal: any action may be drawn without seeing the state
    proposes: bool
    values_leaves: bool
    names_actions: bool  # the model has `action_code`
    discount: float
    stake: float  # the most that either player of a zero-sum game can win

    action: int
    vector: Array[float]  # [dimensions]
    rewards: Array[float]  # [players]
    status: int
    player: int
    root_player: int
    key: int
    root_key: int
    legal: Array[int]  # [action_count]
    legal_count: int
    scores: Array[float]  # [action_count], in the order of legal
    codes: Array[int]  # [action_count], in the order of legal
    improved: Array[i32]  # [improved_room]
    improved_length: int
    improved_room: int
    effort: Effort
    counter_words: int  # a bit for each of the first words of a compiled state that is a counter
    features: Array[float]  # [feature_count]; NaN where the root's observation is not known
    feature_count: int
    feature_places: Array[int]  # [feature_count, 3]: where they lie in a compiled model's state

    scripted: bool  # whether a rollout follows the script, and writes back what it played
    script: Array[i32]  # [depth]
    script_vectors: Array[float]  # [depth, dimensions]
    start: int
    stop: int
    returns: Array[float]  # [players]
    weight: float  # the discount so far

    rng: Random  # for the search's choices and the model's policy
    env_rng: Random  # for a model's steps
    states_chance: bool  # steps draw only from `env_rng`, which can therefore record their probability
    one_future: bool  # all simulations use the same random stream, and saved states include its position
    future: int  # with one_future, the state of `env_rng` at the root; change it for another future
    state_words: int
    root: Array[int]  # [state_words]
    state: Array[int]  # [state_words]
    state_shapes: Array[int]
    parameters: Array[int]
    parameter_shapes: Array[int]

    particles: Array[int]  # [particle_count, state_words]; if none, the model resamples the root
    particle_count: int
    sample_number: int  # of the next determinisation
    first_particle: int  # the particle of determinisation 0, so that workers begin at different ones
    sample_rng: Random  # seeded from `future` and `sample_number`, so that a sample can be repeated
    viewer: int
    observation: Array[float]  # [observation_size]: an observation, or a digest of one
    observation_size: int
    likelihood: float
    root_legal: Array[int]  # [root_legal_count]: legal in the real state; a particle's may differ
    root_legal_count: int
    # A compiled model's abstraction.
    keeps_word: Array[bool]  # [state_words]
    word_bounds: Array[float]  # [state_words, MOST_RANGES]: infinite unless only the word's range counts
    keeps_part: Array[bool]  # [observation_size]
    clock_word: int
    clock_end: int
    clock_stride: int  # 0 if no clock ends the episode
    steps_to_end: int  # by that clock, or 0

    requested: int  # the function that `serve` calls


# The values that a part of a vector can take.
DOUBLE, SINGLE, WHOLE = range(3)

_NEGLIGIBLE_LOGIT = -20.0


@inlined
def invoke(interface: ModelInterface, function: int) -> None:
    if interface.in_python:
        call_python(function)
    else:
        call(function, interface)


@inlined
def rewind(interface: ModelInterface) -> None:
    if interface.in_python:
        call_python(interface.rewind)
    else:
        copy(interface.state, interface.root, interface.state_words)
        if interface.one_future:
            interface.env_rng._state = interface.future
        if interface.determinise:
            call(interface.determinise, interface)
    interface.status = GOING
    interface.player = interface.root_player


@inlined
def seed_steps(interface: ModelInterface, seed: int) -> None:
    """Let the random numbers of the next steps depend on `seed` alone."""
    interface.env_rng._state = seed
    if interface.reseed:
        call_python(interface.reseed)


@kernel
def save_state(interface: ModelInterface, slot: Array[int], handle: int) -> None:
    """Copy the state into `slot`. In Python the adapter keeps it, and `slot` gets the unused `handle`."""
    if interface.in_python:
        slot[0] = interface.key = handle
        call_python(interface.save)
    else:
        copy(slot, interface.state, interface.state_words)


@kernel
def load_state(interface: ModelInterface, slot: Array[int]) -> None:
    if interface.in_python:
        interface.key = slot[0]
        call_python(interface.load)
    else:
        copy(interface.state, slot, interface.state_words)


@kernel
def is_legal(interface: ModelInterface, action: int) -> bool:
    if not interface.masked:
        return True
    invoke(interface, interface.list_legal)
    listed = False
    for place in range(interface.legal_count):
        listed |= interface.legal[place] == action
    return listed


@kernel
def snap(interface: ModelInterface, part: int, value: float) -> float:
    """The nearest value that this part of an action can take, so that a plan replays exactly."""
    value = min(max(value, interface.low[part]), interface.high[part])
    if interface.precision[part] == WHOLE:
        return np.rint(value)
    return float(np.float32(value)) if interface.precision[part] == SINGLE else value


@kernel
def draw_vector(interface: ModelInterface, vector: Array[float]) -> None:
    """Draw an action between the bounds. Optimal controls often lie on a bound, so a fifth land there."""
    for part in range(interface.dimensions):
        low, high = interface.low[part], interface.high[part]
        margin = (
            0.5
            if interface.precision[part] == WHOLE
            else (high - low) * (0.125 - 0.625 * interface.shrinkage)
        )
        vector[part] = snap(interface, part, interface.rng.uniform(low - margin, high + margin))


@kernel
def to_odds(interface: ModelInterface) -> float:
    """Turn the legal actions' scores into exp(score − highest), and return the sum of those."""
    top, total = -math.inf, 0.0
    for place in range(interface.legal_count):
        top = max(top, interface.scores[place])
    for place in range(interface.legal_count):
        logit = interface.scores[place] - top
        interface.scores[place] = math.exp(logit) if logit > _NEGLIGIBLE_LOGIT else 0.0
        total += interface.scores[place]
    return total


@kernel
def draw_place(interface: ModelInterface, total: float) -> int:
    """Draw an index into `legal`, in proportion to the odds that `to_odds` has left in `scores`."""
    rest, chosen = interface.rng.random() * total, 0
    for place in range(interface.legal_count):
        if interface.scores[place] > 0:
            rest, chosen = rest - interface.scores[place], place
            if rest < 0:
                break
    return chosen


@entry
def serve(interface: ModelInterface) -> None:
    """Let Python call the interface's function in `requested`, or rewind if that is 0."""
    if interface.requested:
        invoke(interface, interface.requested)
    else:
        rewind(interface)
