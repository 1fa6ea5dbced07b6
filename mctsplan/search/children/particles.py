"""POMCPOW (Sunberg and Kochenderfer 2018): few observations an action, and weighted particles in each."""

from collections.abc import Iterable

import numpy as np

from mctsplan.model.interface import GOING, invoke, load_state, save_state
from mctsplan.native.intrinsics import address_of, copy
from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.search.children.by_state import enter
from mctsplan.search.children.histories import enter_observed
from mctsplan.search.core.extension import Extension
from mctsplan.search.core.follow import play
from mctsplan.search.core.storage import Column
from mctsplan.search.data.core import NONE, Edge
from mctsplan.search.data.hidden import Particle
from mctsplan.search.data.search import Search

_PARTICLE = np.dtype(Particle)
_NEGLIGIBLE = 1e-6
"""A particle with a smaller share of its node's weight is not stored."""


@kernel
def follow(search: Search) -> None:
    model, simulation, histories = search.model, search.simulation, search.histories
    index = simulation.path[simulation.depth].edge
    play(search, index)
    edge, size = search.tree.edges[index], model.observation_size
    known = known_observation(search, edge)
    if known != NONE:
        enter(search, known)
    else:
        enter_observed(search, edge)
        if simulation.added:
            copy(histories.observations + simulation.leaf * size, model.observation, size)
    child = simulation.leaf = simulation.leaf if model.status == GOING else NONE
    if child != NONE:
        copy(model.observation, histories.observations + child * size, size)
        invoke(model, model.find_likelihood)
        add_particle(search, child)
        if not simulation.added and histories.newest[child] != NONE:
            redraw(search, child)


@inlined
def known_observation(search: Search, edge: Edge) -> int:
    """NONE while the edge may have another; else one of its outcomes, as likely as it has been observed."""
    outcomes, hidden = search.tree.outcomes, search.settings.hidden
    count, total, link = 0, 0.0, edge.first_outcome
    while link != NONE:
        if outcomes[link].child >= 0:
            count, total = count + 1, total + outcomes[link].weight
        link = outcomes[link].next
    if count == 0 or count < hidden.observation_k * (edge.visits + 1) ** hidden.observation_alpha:
        return NONE
    rest, chosen, link = search.model.rng.random() * total, NONE, edge.first_outcome
    while link != NONE and rest >= 0:
        if outcomes[link].child >= 0:
            rest, chosen = rest - outcomes[link].weight, link
        link = outcomes[link].next
    return chosen


@inlined
def add_particle(search: Search, node: int) -> None:
    tree, model = search.tree, search.model
    histories, particles = search.histories, search.histories.particles
    older, new = histories.newest[node], tree.particle_count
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
    save_state(model, histories.particle_states + new * model.state_words, new)
    histories.newest[node], tree.particle_count = new, new + 1


@inlined
def redraw(search: Search, node: int) -> None:
    """Go on from one of the node's particles, each as likely as its weight."""
    model, histories, particles = search.model, search.histories, search.histories.particles
    index = histories.newest[node]
    mark = model.rng.random() * particles[index].total
    while particles[index].older != NONE and particles[particles[index].older].total > mark:
        jump = particles[index].jump
        index = jump if particles[jump].total > mark else particles[index].older
    load_state(model, histories.particle_states + index * model.state_words)
    search.simulation.rewards[search.simulation.depth - 1] = particles[index].reward


@entry
def _set_hooks(search: Search) -> None:
    search.hooks.follow = address_of(follow, search)


class WeightedParticles(Extension):
    """Adds to a tree of histories."""

    set_hooks = _set_hooks

    def columns(self) -> Iterable[Column]:
        model, snapshot = self.search.model, self.adapter.snapshot_bytes
        return [
            Column("node", "histories.observations", np.float64, model.observation_size),
            Column("node", "histories.newest", np.int32, initial=NONE),
            Column("particle", "histories.particles", _PARTICLE, other_bytes=snapshot),
            Column("particle", "histories.particle_states", np.int64, model.state_words),
        ]
