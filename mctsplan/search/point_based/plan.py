"""Point-based value iteration (Pineau, Gordon and Thrun 2003) in the learned tables.

A trial follows beliefs from the root, and then improves the plans at each, from the last to the first.
A plan's value is known in every state, so it serves all similar beliefs.
"""

import math

from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.native.structs import Array
from mctsplan.search.core.tree import store_visits
from mctsplan.search.data.core import NONE, SOONER
from mctsplan.search.data.search import Search

UNKNOWN = 0
"""The observation after an action that is illegal, or has no samples."""
_SLICE = 100_000
"""The work after which Python looks at the clock."""
_TRIALS = 600
_SMOOTHING = 1e-6
"""The weight of the states outside a belief, so that its plan is sensible in those too."""


@inlined
def reward_of(search: Search, level: int, pair: int) -> float:
    return search.plans.rewards[pair + (level > 1) * search.plans.states * search.model.action_count]


@inlined
def values_at(search: Search, level: int, state: int) -> Array[float]:
    return search.plans.values + (level * search.plans.states + state) * search.plans.room


@kernel
def look_ahead(search: Search, level: int, belief: Array[float], action: int) -> float:
    """The action's value if the best plan follows each observation. Those plans are left in `choices`."""
    plans, count, value, later = search.plans, search.plans.counts[level - 1], 0.0, 0.0
    for place in range(plans.met_count):
        plans.choices[plans.met[place]] = NONE
    plans.met_count, plans.work = 0, plans.work + plans.states
    for state in range(plans.states):
        if belief[state] == 0:
            continue
        pair = state * search.model.action_count + action
        value += belief[state] * reward_of(search, level, pair)
        plans.work += (plans.starts[pair + 1] - plans.starts[pair]) * (count + 8)
        for index in range(plans.starts[pair], plans.starts[pair + 1]):
            step = plans.transitions[index]
            scores, values = (
                plans.scores + step.observation * plans.room,
                values_at(search, level - 1, step.state),
            )
            weight = belief[state] * step.weight
            if plans.choices[step.observation] == NONE:
                plans.choices[step.observation], plans.met[plans.met_count] = 0, step.observation
                plans.met_count += 1
                for plan in range(count):
                    scores[plan] = 0.0
            for plan in range(count):
                scores[plan] += weight * values[plan]
    for place in range(plans.met_count):
        scores = plans.scores + plans.met[place] * plans.room
        best = plans.choices[plans.met[place]] = highest(scores, count)
        later += scores[best]
    return value + search.model.discount * SOONER * later


@kernel
def highest(scores: Array[float], count: int) -> int:
    best, top = 0, scores[0]
    for place in range(1, count):
        if scores[place] > top:
            best, top = place, scores[place]
    return best


@kernel
def add_plan(search: Search, level: int, belief: Array[float], action: int) -> None:
    """Add the plan that starts with this action, and goes on as is best for the belief."""
    plans, plan = search.plans, search.plans.counts[level]
    for state in range(plans.states):
        plans.weights[state] = belief[state] + _SMOOTHING
    look_ahead(search, level, plans.weights, action)
    for state in range(plans.states):
        pair, later = state * search.model.action_count + action, 0.0
        for index in range(plans.starts[pair], plans.starts[pair + 1]):
            step = plans.transitions[index]
            later += step.weight * values_at(search, level - 1, step.state)[plans.choices[step.observation]]
        value = reward_of(search, level, pair) + search.model.discount * SOONER * later
        values_at(search, level, state)[plan] = value
    plans.actions[level * plans.room + plan], plans.counts[level] = action, plan + 1


@kernel
def drop_dominated(search: Search, level: int) -> None:
    """Remove the plans that are nowhere better than the newest."""
    plans, actions = search.plans, search.plans.actions + level * search.plans.room
    newest = last = plans.counts[level] - 1
    for plan in range(newest - 1, -1, -1):
        state = 0
        while (
            state < plans.states
            and values_at(search, level, state)[plan] <= values_at(search, level, state)[newest]
        ):
            state += 1
        if state == plans.states:
            for state in range(plans.states):
                values_at(search, level, state)[plan] = values_at(search, level, state)[last]
            actions[plan], newest, last = actions[last], plan if newest == last else newest, last - 1
    plans.counts[level] = last + 1


@kernel
def best_plan(search: Search, level: int, belief: Array[float]) -> int:
    """It leaves the values of all the level's plans in `scores`."""
    plans, count = search.plans, search.plans.counts[level]
    for plan in range(count):
        plans.scores[plan] = 0.0
    for state in range(plans.states):
        if belief[state] > 0:
            values, weight = values_at(search, level, state), belief[state]
            for plan in range(count):
                plans.scores[plan] += weight * values[plan]
    return highest(plans.scores, count)


@kernel
def informed_action(search: Search, level: int, state: int) -> int:
    """The best action for an agent that sees the state. Its value is left in `informed`."""
    plans, best, top = search.plans, 0, -math.inf
    for action in range(search.model.action_count):
        pair, later = state * search.model.action_count + action, 0.0
        for index in range(plans.starts[pair], plans.starts[pair + 1]):
            step = plans.transitions[index]
            later += step.weight * plans.informed[(level - 1) * plans.states + step.state]
        value = reward_of(search, level, pair) + search.model.discount * SOONER * later
        if value > top:
            best, top = action, value
    plans.informed[level * plans.states + state] = top
    return best


@inlined
def add_level(search: Search) -> None:
    """Start the next level with a plan for each action, made as if all states were equally likely."""
    plans = search.plans
    level = plans.levels = plans.levels + 1
    belief = plans.beliefs + level * plans.states
    for state in range(plans.states):
        belief[state] = 0.0
        informed_action(search, level, state)
    for action in range(search.model.action_count):
        add_plan(search, level, belief, action)


@kernel
def draw_transition(search: Search, belief: Array[float], action: int) -> int:
    """One that may follow the action, if the episode goes on; or NONE."""
    plans, chosen, total = search.plans, NONE, 0.0
    for state in range(plans.states):
        pair = state * search.model.action_count + action
        for index in range(plans.starts[pair], plans.starts[pair + 1] if belief[state] > 0 else 0):
            weight = belief[state] * plans.transitions[index].weight
            if plans.transitions[index].observation != UNKNOWN:
                total += weight
                chosen = index if search.model.rng.random() * total <= weight else chosen
    return chosen


@kernel
def update(search: Search, belief: Array[float], action: int, observation: int, after: Array[float]) -> None:
    """Bayes's rule."""
    plans, total = search.plans, 0.0
    for state in range(plans.states):
        after[state] = 0.0
    for state in range(plans.states):
        pair = state * search.model.action_count + action
        for index in range(plans.starts[pair], plans.starts[pair + 1] if belief[state] > 0 else 0):
            step = plans.transitions[index]
            if step.observation == observation:
                after[step.state] += belief[state] * step.weight
                total += belief[state] * step.weight
    for state in range(plans.states):
        after[state] /= total


@inlined
def descend(search: Search) -> None:
    """Find a trial's beliefs. Half the trials start with each action in turn.

    A trial follows the best plans; or, to find distant rewards, an agent that sees the state (Shani, Brafman
    and Shimony 2007). It avoids the end of the episode, since nothing is left to improve there.
    """
    plans, rng, actions = search.plans, search.model.rng, search.model.action_count
    level, state, is_informed = plans.depth, NONE, plans.trials % 3 == 2
    exploration = rng.random() ** 2 / 2
    while level > 1:
        belief = plans.beliefs + level * plans.states
        action = plans.actions[level * plans.room + best_plan(search, level, belief)]
        for held in range(0 if is_informed else plans.states):
            search.tables.pairs[held * actions + action].use += belief[held] / (plans.depth - level + 1)
        if level == plans.depth and plans.trials % 2:
            action = plans.trials // 2 % actions
        elif rng.random() < exploration:
            action = rng.integers(actions)
        elif is_informed and state != NONE:
            action = informed_action(search, level, state)
        index = draw_transition(search, belief, action)
        for _ in range(2 * actions):
            if index == NONE:
                action = rng.integers(actions)
                index = draw_transition(search, belief, action)
        if index == NONE:
            break
        level, state = level - 1, plans.transitions[index].state
        update(
            search, belief, action, plans.transitions[index].observation, plans.beliefs + level * plans.states
        )
        plans.work += 8 * plans.states
    plans.level, plans.trials = level, plans.trials + 1


@inlined
def back_up(search: Search) -> None:
    """Add the best plan for the trial's last belief, if it beats those that the level has."""
    plans, level = search.plans, search.plans.level
    belief, best = plans.beliefs + level * plans.states, NONE
    top = plans.scores[best_plan(search, level, belief)]
    top += 1e-9 * abs(top)
    for action in range(search.model.action_count if plans.counts[level] < plans.room else 0):
        value = look_ahead(search, level, belief, action)
        if value > top:
            best, top = action, value
    if best != NONE:
        add_plan(search, level, belief, best)
        drop_dominated(search, level)
    plans.level = level + 1 if level < plans.depth else 0


@entry
def improve_plans(search: Search) -> None:
    """Work for a moment."""
    plans, start = search.plans, search.plans.work
    while plans.work < start + _SLICE and not plans.is_done:
        if plans.levels < plans.depth:
            add_level(search)
        elif plans.level:
            back_up(search)
        elif plans.work > plans.work_limit or plans.trials == _TRIALS:
            plans.is_done = True
        else:
            for state in range(plans.states):
                plans.beliefs[plans.depth * plans.states + state] = search.tables.belief[state]
            descend(search)


@entry
def value_root(search: Search) -> None:
    """An action's visits are its samples in the states of the belief."""
    tree, tables, root = search.tree, search.tables, search.tree.nodes[search.tree.root]
    root.tried, root.visits = root.edge_count, 0.0
    for index in range(root.first_edge, root.first_edge + root.edge_count):
        edge, visits = tree.edges[index], 0.0
        for state in range(search.plans.states):
            pair = tables.pairs[state * search.model.action_count + edge.action]
            visits += (pair.samples + pair.last_samples) * (tables.belief[state] > 0)
        if visits:
            store_visits(edge, visits)
            edge.q = look_ahead(search, search.plans.levels, tables.belief, edge.action)
        root.visits += visits
