"""Simulations that learn the tables: what each action earns, leads to and shows, in each state."""

from mctsplan.model.interface import GOING, HALTED, invoke, rewind, seed_steps
from mctsplan.native.bits import mix
from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.search.children.histories import history_key
from mctsplan.search.core.step import step_within_budget
from mctsplan.search.data.core import NONE
from mctsplan.search.data.hidden import Index
from mctsplan.search.data.search import Search

DEEPEST = 100
_SHORTEST = 8
_EVEN_SHARE = 0.5
"""Of a state's samples: what is spread over all its actions, whichever the plans use."""
_CERTAIN_SHARE = 0.25
"""An action that has always had the same outcome gets this share of another's samples."""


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
def simulate(search: Search) -> None:
    """Play on from a particle and note every step. Equal shares of the steps go to each scale of depth."""
    model, tables, progress = search.model, search.tables, search.progress
    tables.simulations += 1
    length = min(_SHORTEST * (tables.simulations & -tables.simulations), search.settings.horizon, DEEPEST)
    rewind(model)
    state = present_state(search)
    invoke(model, model.list_legal)
    for depth in range(min(length, progress.step_limit - progress.steps)):
        tables.steps += 1
        if state == NONE:
            tables.lost += 1
            break
        state = sample(search, state)
        tables.longest = max(tables.longest, depth + 1)
        if model.status != GOING:
            break
    progress.simulations += 1


@inlined
def sample(search: Search, state: int) -> int:
    """Take a step, and return the next state. The n-th samples of all pairs use the same random numbers."""
    model, tables, is_last = search.model, search.tables, search.model.steps_to_end == 1
    model.action = least_known(search, state, is_last)
    place = state * model.action_count + model.action
    pair = tables.pairs[place]
    seed_steps(model, mix(tables.seed + int(pair.last_samples if is_last else pair.samples)))
    step_within_budget(search)
    reward, goes_on = model.rewards[0], model.status == GOING or model.status == HALTED
    if is_last:
        pair.last_samples += 1
        pair.last_reward += (reward - pair.last_reward) / pair.last_samples
    after = present_state(search) if goes_on else NONE
    if goes_on and model.masked:
        invoke(model, model.list_legal)
    if is_last:
        tables.lost += goes_on * DEEPEST
    elif goes_on and not add_transition(search, place, after):
        tables.lost += 1
    else:
        pair.varies |= pair.samples > 0 and (reward != pair.reward or goes_on != pair.went_on)
        pair.samples, pair.went_on = pair.samples + 1, goes_on
        pair.reward += (reward - pair.reward) / pair.samples
    return after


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
def add_transition(search: Search, place: int, state: int) -> bool:
    """Return whether there was room. The agent sees which actions are legal, so that is observed too."""
    model, tables = search.model, search.tables
    key = 0
    for number in range(model.legal_count if model.masked else 0):
        key += mix(model.legal[number] + 1) >> 8
    observation = number_of(tables.observations, history_key(key, model.observation, model.observation_size))
    if state == NONE or observation == NONE:
        return False
    outcome = number_of(tables.outcomes, (place << 40) + (state << 20) + observation)
    if outcome == NONE:
        return False
    transition, pair = tables.transitions[outcome], tables.pairs[place]
    pair.varies |= pair.samples > 0 and transition.weight == 0
    transition.pair, transition.state, transition.observation = place, state, observation
    transition.weight += 1
    return True


@entry
def count_particles(search: Search) -> None:
    for _ in range(search.tables.particles):
        rewind(search.model)
        state = present_state(search)
        if state != NONE:
            search.tables.belief[state] += 1
