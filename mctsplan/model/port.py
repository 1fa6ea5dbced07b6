"""The port: the table of functions, and their inputs and outputs, through which the core reaches a model."""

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
class Port(Struct):
    # Each function is a compiled one's address or, `in_python`, a Python callable's id.
    in_python: bool
    step: int  # plays `action` or `vector` in a state that is GOING; sets rewards, status and player
    list_legal: int  # sets legal and legal_count
    propose: int  # sets vector
    roll_out: int  # plays from depth `start` to at most `stop`; adds to returns; sets weight, status, stop
    value_leaf: int  # sets rewards to the state's estimated value
    find_key: int  # sets key
    # The next three are 0 where the model lacks the methods.
    weigh: int  # sets scores to the priors of the actions in legal, and codes if it `names_actions`
    find_bound: int  # sets rewards to the most that is still to be earned
    improve: int  # rewrites improved and improved_length, which start from the present state
    # For the enhancements, and likewise 0 without the methods. Each sets action, to −1 for none.
    draw: int  # what a rollout would play; never 0
    find_win: int
    suggest: int  # the heuristic's choice
    allow: int  # leaves action as it is if a rollout may play it
    find_owners: int  # sets codes instead, by action
    carry_on: int  # from the action just played to the next of its macro-action
    # Where the state is hidden; else 0.
    deal: int  # turns the root into a state that it may be, as deal number `deals`
    observe: int  # sets percept to what `viewer` sees
    judge: int  # sets likelihood to that of percept
    perturb: int
    rewind: int  # these three only in Python: the core itself copies a compiled model's states
    save: int  # keeps a snapshot under the handle in key
    load: int  # returns to the snapshot whose handle is in key

    players: int
    action_count: int  # 0 where actions are vectors
    dimensions: int  # 0 where actions are listed
    low: Array[float]  # [dimensions]
    high: Array[float]  # [dimensions]
    grain: Array[int]  # [dimensions]: DOUBLE, SINGLE or WHOLE
    restraint: float  # draws fill the bounds at 0, and close in on the middle towards 1
    masked: bool
    blind: bool  # no mask, policy or proposal: any action may be drawn without seeing the state
    proposes: bool
    values_leaves: bool
    names_actions: bool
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
    scores: Array[float]  # [action_count], by place in legal
    codes: Array[int]  # [action_count], likewise
    improved: Array[i32]  # [improved_room]
    improved_length: int
    improved_room: int
    effort: Effort

    scripted: bool  # whether a rollout follows the script, and writes back what it played
    script: Array[i32]  # [depth]
    script_vectors: Array[float]  # [depth, dimensions]
    start: int
    stop: int
    returns: Array[float]  # [players]
    weight: float  # the discount so far

    rng: Random  # for the search's choices and the model's policy
    luck: Random  # for a model's steps
    states_chance: bool  # steps draw from `luck` alone, so its record of their chance is whole
    one_future: bool  # every simulation meets the same luck, and saved states include it
    future: int  # the state of `luck` at the root, then
    state_words: int
    root: Array[int]  # [state_words]
    state: Array[int]  # [state_words]
    state_shapes: Array[int]
    parameters: Array[int]
    parameter_shapes: Array[int]

    particles: Array[int]  # [particle_count, state_words]; without any, a deal redraws part of the root
    particle_count: int
    deals: int
    cut: int  # the particle that deal 0 takes, so that workers begin at different ones
    dealer: Random  # seeded from `future` and `deals`, so that a deal can be repeated
    viewer: int
    percept: Array[float]  # [percept_size]: an observation, or a digest of one
    percept_size: int
    likelihood: float
    offered: Array[int]  # [offered_count]: the real state's legal actions, where a deal's may differ
    offered_count: int

    requested: int  # the function that `serve` calls


# The values that a part of a vector can take.
DOUBLE, SINGLE, WHOLE = range(3)

_NEGLIGIBLE_LAG = -20.0


@inlined
def invoke(port: Port, function: int) -> None:
    if port.in_python:
        call_python(function)
    else:
        call(function, port)


@inlined
def rewind(port: Port) -> None:
    if port.in_python:
        call_python(port.rewind)
    else:
        copy(port.state, port.root, port.state_words)
        if port.one_future:
            port.luck._state = port.future
        if port.deal:
            call(port.deal, port)
    port.status = GOING
    port.player = port.root_player


@kernel
def save_state(port: Port, slot: Array[int], handle: int) -> None:
    """A Python model keeps its own snapshots, and the slot only the handle: a number not otherwise in use."""
    if port.in_python:
        slot[0] = port.key = handle
        call_python(port.save)
    else:
        copy(slot, port.state, port.state_words)


@kernel
def load_state(port: Port, slot: Array[int]) -> None:
    if port.in_python:
        port.key = slot[0]
        call_python(port.load)
    else:
        copy(port.state, slot, port.state_words)


@kernel
def is_legal(port: Port, action: int) -> bool:
    if not port.masked:
        return True
    invoke(port, port.list_legal)
    listed = False
    for place in range(port.legal_count):
        listed |= port.legal[place] == action
    return listed


@kernel
def snap(port: Port, part: int, value: float) -> float:
    """The nearest value that this part of an action can take, so that a plan replays exactly."""
    value = min(max(value, port.low[part]), port.high[part])
    if port.grain[part] == WHOLE:
        return np.rint(value)
    return float(np.float32(value)) if port.grain[part] == SINGLE else value


@kernel
def draw_vector(port: Port, vector: Array[float]) -> None:
    """Draw an action between the bounds. Optimal controls often lie on a bound, so a fifth land there."""
    for part in range(port.dimensions):
        low, high = port.low[part], port.high[part]
        margin = 0.5 if port.grain[part] == WHOLE else (high - low) * (0.125 - 0.625 * port.restraint)
        vector[part] = snap(port, part, port.rng.uniform(low - margin, high + margin))


@kernel
def to_odds(port: Port) -> float:
    """Turn the legal actions' scores into exp(score − highest), and return the sum of those."""
    top, total = -math.inf, 0.0
    for place in range(port.legal_count):
        top = max(top, port.scores[place])
    for place in range(port.legal_count):
        lag = port.scores[place] - top
        port.scores[place] = math.exp(lag) if lag > _NEGLIGIBLE_LAG else 0.0
        total += port.scores[place]
    return total


@kernel
def draw_place(port: Port, total: float) -> int:
    """A place among the legal actions, each as likely as its odds."""
    rest, chosen = port.rng.random() * total, 0
    for place in range(port.legal_count):
        if port.scores[place] > 0:
            rest, chosen = rest - port.scores[place], place
            if rest < 0:
                break
    return chosen


@entry
def serve(port: Port) -> None:
    """Let Python call one of the port's functions, or with 0, rewind."""
    if port.requested:
        invoke(port, port.requested)
    else:
        rewind(port)
