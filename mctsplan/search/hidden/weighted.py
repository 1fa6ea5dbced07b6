"""POMCPOW (Sunberg and Kochenderfer 2018): few observations an action, and weighted particles in each."""

from mctsplan.model.interface import GOING, invoke, load_state, save_state
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import inlined, kernel
from mctsplan.search.data import NONE, Edge, Search
from mctsplan.search.follow import play
from mctsplan.search.hidden.follow import arrive

_NEGLIGIBLE = 1e-6
"""A particle with a smaller share of its node's weight is not stored."""


@kernel
def follow_weighted(search: Search) -> None:
    tree, model, walk = search.tree, search.model, search.walk
    index = walk.path[walk.depth].edge
    play(search, index)
    edge, size = tree.edges[index], model.observation_size
    child = known_observation(search, edge)
    if child == NONE:
        child = arrive(search, edge)
        if walk.added:
            copy(tree.percepts + child * size, model.observation, size)
            tree.newest[child] = NONE
    walk.leaf = child if model.status == GOING else NONE
    if walk.leaf != NONE:
        copy(model.observation, tree.percepts + child * size, size)
        invoke(model, model.find_likelihood)
        add_particle(search, child)
        if not walk.added and tree.newest[child] != NONE:
            redraw(search, child)


@inlined
def known_observation(search: Search, edge: Edge) -> int:
    """NONE while the edge may have another; else one of its nodes, as likely as it has been observed."""
    outcomes, hidden = search.tree.outcomes, search.settings.hidden
    count, total, link = 0, 0.0, edge.child
    while link != NONE:
        if outcomes[link].child >= 0:
            count, total = count + 1, total + outcomes[link].weight
        link = outcomes[link].next
    if count == 0 or count < hidden.observation_k * (edge.visits + 1) ** hidden.observation_alpha:
        return NONE
    rest, chosen, link = search.model.rng.random() * total, NONE, edge.child
    while link != NONE and rest >= 0:
        if outcomes[link].child >= 0:
            rest, chosen = rest - outcomes[link].weight, outcomes[link].child
        link = outcomes[link].next
    return chosen


@inlined
def add_particle(search: Search, node: int) -> None:
    tree, model, particles = search.tree, search.model, search.tree.particles
    older, new = tree.newest[node], tree.particle_count
    total = 0.0 if older == NONE else particles[older].total
    if new == tree.particle_room or model.likelihood <= _NEGLIGIBLE * total:
        return
    particle = particles[new]
    particle.total, particle.reward = total + model.likelihood, model.rewards[0]
    particle.older, particle.jump, particle.rank = older, new, 0
    if older != NONE:
        last = particles[older]
        far = particles[last.jump]
        even = last.rank - far.rank == far.rank - particles[far.jump].rank
        particle.jump, particle.rank = far.jump if even else older, last.rank + 1
    save_state(model, tree.particle_states + new * model.state_words, new)
    tree.newest[node], tree.particle_count = new, new + 1


@inlined
def redraw(search: Search, node: int) -> None:
    """Go on from one of the node's particles, each as likely as its weight."""
    tree, model, particles = search.tree, search.model, search.tree.particles
    index = tree.newest[node]
    mark = model.rng.random() * particles[index].total
    while particles[index].older != NONE and particles[particles[index].older].total > mark:
        jump = particles[index].jump
        index = jump if particles[jump].total > mark else particles[index].older
    load_state(model, tree.particle_states + index * model.state_words)
    search.walk.rewards[search.walk.depth - 1] = particles[index].reward
