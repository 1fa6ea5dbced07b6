"""Simulations that learn the tables: what each action earns, leads to and shows, in each state.

A row of the tables stands for all the states that differ only in fields that have shown no effect. Some
simulations check that: each step replays an earlier sample's random numbers, and must come to its result.
"""

import math

from mctsplan.model.interface import GOING, HALTED, TRUNCATED, invoke, is_legal, rewind, seed_steps
from mctsplan.native.bits import mix
from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.search.children.histories import history_key
from mctsplan.search.core.step import step_within_budget
from mctsplan.search.data.core import ENDED, NONE
from mctsplan.search.data.hidden import Index, Witness
from mctsplan.search.data.search import Search

DEEPEST = 100
_SHORTEST = 8
_EVEN_SHARE = 0.5
"""Of a state's samples: what is spread over all its actions, whichever the plans use."""
_CERTAIN_SHARE = 0.25
"""An action that has always had the same outcome gets this share of another's samples."""
_CHECK_EVERY, _ROUNDING = 8, 1e-6


@kernel
def number_of(index: Index, key: int) -> int:
    """The key's number, which it gets now if it is new; NONE if there is no room."""
    bucket = mix(key) & index.mask
    while index.buckets[bucket] and index.keys[index.buckets[bucket] - 1] != key:
        bucket = (bucket + 1) & index.mask
    if index.buckets[bucket] == 0 and index.count < index.room:
        index.keys[index.count] = key
        index.buckets[bucket] = index.count = index.count + 1
    return index.buckets[bucket] - 1


@inlined
def present_state(search: Search) -> int:
    invoke(search.model, search.model.classify)
    return number_of(search.tables.states, search.model.key)


@kernel
def draw_root(search: Search) -> int:
    """Go to the next particle, count it into the belief, and return its state."""
    tables = search.tables
    rewind(search.model)
    state = present_state(search)
    if tables.counted < tables.most_counted:
        tables.counted += 1
        if state != NONE:
            tables.belief[state] += 1
    return state


@kernel
def simulate(search: Search) -> None:
    """Play on from a particle and note every step. Equal shares of the steps go to each scale of depth."""
    model, tables, progress = search.model, search.tables, search.progress
    tables.simulations += 1
    length = min(_SHORTEST * (tables.simulations & -tables.simulations), search.settings.horizon, DEEPEST)
    is_check = tables.checks and mix(tables.simulations) % _CHECK_EVERY == 0
    # Actions that are taken in turn would never drive a total to its extremes.
    persistence = model.rng.random() if is_check else 0.0
    state, action = draw_root(search), 0
    invoke(model, model.list_legal)
    for depth in range(min(length, progress.step_limit - progress.steps)):
        tables.steps += 1
        if state == NONE:
            tables.lost += 1
            break
        if not (is_check and depth and model.rng.random() < persistence and is_legal(model, action)):
            action = least_known(search, state, model.steps_to_end == 1)
        state = sample(search, state, action, is_check)
        tables.longest = max(tables.longest, depth + 1)
        if model.status != GOING:
            break
    progress.simulations += 1
    if tables.is_refuted:
        progress.exhausted, progress.pause_at = True, 0


@inlined
def sample(search: Search, state: int, action: int, is_check: bool) -> int:
    """Take a step, and return the next state. The n-th samples of all pairs use the same random numbers."""
    model, tables, is_last = search.model, search.tables, search.model.steps_to_end == 1
    model.action, place = action, state * model.action_count + action
    pair, witness = tables.pairs[place], tables.witnesses[2 * place + is_last]
    is_check = is_check and witness.is_set
    seed = (
        witness.seed if is_check else mix(tables.seed + int(pair.last_samples if is_last else pair.samples))
    )
    seed_steps(model, seed)
    step_within_budget(search)
    reward, goes_on = model.rewards[0], model.status == GOING or model.status == HALTED
    can_compare = tables.checks and (is_last or model.status != TRUNCATED)
    after = present_state(search) if goes_on else NONE
    if goes_on and model.masked:
        invoke(model, model.list_legal)
    outcome = outcome_of(search, place, after) if goes_on and not is_last else ENDED
    tables.lost += goes_on * DEEPEST if is_last else outcome == NONE
    if outcome != NONE and is_check:
        tables.is_refuted |= can_compare and contradicts(witness, reward, outcome)
    elif outcome != NONE:
        is_new = outcome != ENDED and tables.transitions[outcome].weight == 0
        if can_compare:
            update_witness(witness, seed, reward, outcome, is_new)
        if is_last:
            pair.last_samples += 1
            pair.last_reward += (reward - pair.last_reward) / pair.last_samples
        else:
            pair.varies |= pair.samples > 0 and (is_new or reward != pair.reward or goes_on != pair.went_on)
            pair.samples, pair.went_on = pair.samples + 1, goes_on
            pair.reward += (reward - pair.reward) / pair.samples
        if outcome != ENDED:
            tables.transitions[outcome].weight += 1
    return after


@inlined
def update_witness(witness: Witness, seed: int, reward: float, outcome: int, is_new: bool) -> None:
    """A rare effect first shows as a new outcome or a record reward, so that sample is the one to replay."""
    if not witness.is_set:
        witness.lowest, witness.highest = math.inf, -math.inf
    is_first_end = outcome == ENDED and not witness.has_ended
    if is_new or is_first_end or not witness.lowest <= reward <= witness.highest:
        witness.is_set, witness.seed, witness.reward, witness.outcome = True, seed, reward, outcome
        witness.lowest, witness.highest = min(witness.lowest, reward), max(witness.highest, reward)
        witness.has_ended |= is_first_end


@inlined
def contradicts(witness: Witness, reward: float, outcome: int) -> bool:
    rounding = _ROUNDING * max(abs(witness.lowest), abs(witness.highest))
    return outcome != witness.outcome or abs(reward - witness.reward) > rounding


@inlined
def least_known(search: Search, state: int, is_last: bool) -> int:
    """The legal action that has the fewest samples for how much they are needed."""
    model, pairs = search.model, search.tables.pairs + state * search.model.action_count
    used = 1e-9
    for place in range(model.legal_count):
        used += pairs[model.legal[place]].use
    chosen, top, first = 0, -1.0, model.rng.integers(model.legal_count)
    for place in range(model.legal_count):
        action = model.legal[(first + place) % model.legal_count]
        pair = pairs[action]
        need = _EVEN_SHARE / model.legal_count + (1 - _EVEN_SHARE) * pair.use / used
        score = need * (1.0 if pair.varies else _CERTAIN_SHARE) / (pair.samples + 1e-3)
        if is_last:
            score = 1 / (pair.last_samples + 1)
        if score > top:
            chosen, top = action, score
    return chosen


@inlined
def outcome_of(search: Search, place: int, state: int) -> int:
    """The step's transition, or NONE without room. The agent also observes which actions are legal."""
    model, tables = search.model, search.tables
    key = 0
    for number in range(model.legal_count if model.masked else 0):
        key += mix(model.legal[number] + 1) >> 8
    observation = number_of(tables.observations, history_key(key, model.observation, model.observation_size))
    if state == NONE or observation == NONE:
        return NONE
    outcome = number_of(tables.outcomes, (place << 40) + (state << 20) + observation)
    if outcome != NONE:
        transition = tables.transitions[outcome]
        transition.pair, transition.state, transition.observation = place, state, observation
    return outcome


@entry
def count_particles(search: Search) -> None:
    for _ in range(search.tables.particles):
        draw_root(search)
