"""Sequential halving at the root of a tree of histories, in rounds that give each contender the same sample.

Returns often differ far more between samples than between actions. Means over different samples, as a bandit
rule leaves them, are then ranked by luck.
"""

from mctsplan.native.intrinsics import address_of
from mctsplan.native.jit import entry, inlined, kernel
from mctsplan.search.core.extension import Chunk, Extension
from mctsplan.search.core.recommend import recommend
from mctsplan.search.data.core import NONE, UNLIMITED
from mctsplan.search.data.search import Search


@kernel
def best_with(search: Search, trials: int) -> int:
    """The root's best edge among those that have had so many trials, or NONE."""
    edges, root, chosen = search.tree.edges, search.tree.nodes[search.tree.root], NONE
    for index in range(root.first_edge, root.first_edge + root.tried):
        if search.histories.availability[index].trials == trials:
            chosen = index if chosen == NONE or edges[index].q > edges[chosen].q else chosen
    return chosen


@inlined
def next_contender(search: Search) -> int:
    """A round takes the best of the last one's actions. They fall from all to two as the budget is spent."""
    halving, progress = search.histories.halving, search.progress
    root = search.tree.nodes[search.tree.root]
    if halving.rounds == halving.served == 0:  # the root may have been searched before
        for index in range(root.first_edge, root.first_edge + root.tried):
            search.histories.availability[index].trials = 0
    used = max(progress.steps / progress.step_limit, progress.simulations / progress.simulation_limit)
    if min(progress.step_limit, progress.simulation_limit) == UNLIMITED:
        used = halving.time_used
    if best_with(search, halving.rounds) == NONE or halving.served >= halving.contenders:
        halving.rounds, halving.served = halving.rounds + 1, 0
        halving.leader = best_with(search, halving.rounds)
        halving.contenders = max(root.tried ** (1 - used), 2.0)
    halving.served += 1
    return best_with(search, halving.rounds)


@kernel
def follow_last_round(search: Search) -> None:
    """An unfinished round does not count."""
    leader = search.histories.halving.leader
    if leader != NONE and search.tree.edges[leader].visits:
        recommend(search, leader)


@entry
def _set_hooks(search: Search) -> None:
    search.hooks.leader = address_of(follow_last_round, search)


class Halving(Extension):
    """Adds to a tree of histories, whose `begin` asks for the next contender."""

    set_hooks = _set_hooks

    def prepare(self, moves: int) -> None:
        halving = self.search.histories.halving
        halving.rounds, halving.served, halving.contenders = 0, 0, UNLIMITED
        halving.leader, halving.time_used = NONE, 0.0

    def after_chunk(self, chunk: Chunk) -> float:
        self.search.histories.halving.time_used = chunk.time_used
        return 0.0
