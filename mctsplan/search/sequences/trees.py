"""Tree search for the best sequence: plain, with a beam, or nested (Baier and Winands 2012).

The levels of a nested search share one tree. An upper level's descent pins its path; the level below searches
under its leaf for a share of the budget; then that subtree is dropped, and its best return backed up.
"""

from collections.abc import Iterable

import numpy as np

from mctsplan.model.interface import GOING
from mctsplan.native.intrinsics import address_of, call
from mctsplan.native.jit import entry, kernel
from mctsplan.search.core.follow import follow
from mctsplan.search.core.storage import Column
from mctsplan.search.core.tree import drop_edges
from mctsplan.search.data.core import NONE
from mctsplan.search.data.search import Search
from mctsplan.search.data.sequences import DESCENT, REPLAY
from mctsplan.search.sequences.beam import narrow_if_due
from mctsplan.search.sequences.finish import find_ceiling, finish, keep_better, keep_script_if_best
from mctsplan.search.sequences.nested import NestedSearch
from mctsplan.search.sequences.play import budget_used, is_open, play_out, replay_best, rewind_sequence
from mctsplan.search.sequences.prune import close_path, hopeless_depth


@kernel
def begin(search: Search) -> None:
    """Go down the pinned path to the active level's root."""
    tree, simulation, nest, settings = search.tree, search.simulation, search.nest, search.settings
    rewind_sequence(search.model)
    search.sequences.kind = (
        REPLAY if search.sequences.best.length and not search.sequences.valued else DESCENT
    )
    simulation.descends = search.sequences.kind == DESCENT
    if nest.active == NONE:
        nest.ceiling, nest.top = find_ceiling(search), settings.sequences.levels - 1
        nest.exploration, nest.expand_after = settings.exploration, settings.expand_after
        open_level(search, nest.top, 1.0)
    settings.exploration = 0.0 if nest.active else nest.exploration
    settings.expand_after = 0 if nest.active else nest.expand_after
    while simulation.depth < nest.levels[nest.active].depth and can_step(search):
        follow(search, tree.nodes[simulation.leaf].first_edge + nest.pinned[simulation.depth])


@kernel
def can_step(search: Search) -> bool:
    return search.model.status == GOING and search.progress.steps < search.progress.step_limit


@kernel
def finish_simulation(search: Search) -> None:
    model, simulation, nest = search.model, search.simulation, search.nest
    level, closes = nest.levels[nest.active], not search.settings.has_outcomes
    for depth in range(simulation.depth):
        model.returns[0] += model.weight * simulation.rewards[depth]
        model.weight *= model.discount
    model.stop = simulation.depth
    spent = simulation.depth if closes and not is_open(search) else NONE
    hopeless = hopeless_depth(search) if closes and model.find_bound and not simulation.cut else NONE

    if hopeless != NONE:
        search.progress.simulations += 1
        spent = hopeless
    elif nest.active and simulation.added and is_open(search) and search.sequences.valued:
        pin_path(search)
        return
    else:
        if search.sequences.kind == REPLAY:
            replay_best(search)
        else:
            play_out(search, 0)
        length = model.stop
        if not finish(search) or simulation.cut:
            return
        keep_script_if_best(search, level.best, length)
        back_up(search, simulation.depth, level.depth, search.sequences.current.value)
    review_levels(search, spent != NONE and close_path(search, spent, level.depth))


@kernel
def back_up(search: Search, depth: int, floor: int, total: float) -> None:
    """Count a return from the root along the path between two depths."""
    simulation, model, reached = search.simulation, search.model, search.simulation.depth
    for above in range(depth):
        total = (total - simulation.rewards[above]) / model.discount
    simulation.depth, simulation.floor, model.returns[0] = depth, floor, total
    call(search.hooks.back_up, search)
    simulation.depth, simulation.floor = reached, 0


@kernel
def pin_path(search: Search) -> None:
    simulation, nest = search.simulation, search.nest
    level = nest.levels[nest.active]
    for depth in range(level.depth, simulation.depth):
        nest.pinned[depth] = (
            simulation.path[depth].edge - search.tree.nodes[simulation.path[depth].node].first_edge
        )
    share = (level.end - level.began) / search.settings.sequences.iterations
    open_level(search, nest.active - 1, min(budget_used(search) + share, level.end))


@kernel
def open_level(search: Search, height: int, end: float) -> None:
    level = search.nest.levels[height]
    level.best.length, level.depth, level.narrowed = 0, search.simulation.depth, 0
    level.began = level.narrowed_at = budget_used(search)
    level.end = end
    search.nest.active = height


@kernel
def review_levels(search: Search, spent: bool) -> None:
    """End each level whose tree or share of the budget is spent; else narrow the lowest when that is due."""
    tree, simulation, nest = search.tree, search.simulation, search.nest
    level = nest.levels[nest.active]
    root = simulation.path[level.depth].node if simulation.depth > level.depth else simulation.leaf
    while nest.active < nest.top and (spent or budget_used(search) >= level.end):
        above = nest.levels[nest.active + 1]
        drop_edges(tree, root)
        if level.best.length:
            back_up(search, level.depth, above.depth, level.best.value)
            keep_better(search, above.best, level.best)
        spent = spent and level.narrowed == 0 and close_path(search, level.depth, above.depth)
        nest.active, tree.has_litter, search.progress.full = nest.active + 1, True, False
        level, root = above, simulation.path[above.depth].node
    if spent and level.narrowed == 0:
        search.progress.proven = True
    elif spent:
        reopen_root(search)
    elif search.settings.sequences.width and nest.active == 0 and level.best.length:
        narrow_if_due(search, level, root)


@kernel
def reopen_root(search: Search) -> None:
    """A beam has reached the end before the budget has: start another."""
    tree = search.tree
    root = tree.nodes[tree.root]
    for index in range(root.first_edge, root.first_edge + root.tried):
        tree.closed[index] = False
    search.simulation.depth = 0
    open_level(search, search.nest.top, 1.0)


@entry
def _set_hooks(search: Search) -> None:
    search.hooks.begin, search.hooks.finish = address_of(begin, search), address_of(finish_simulation, search)


class SequenceTreeSearch(NestedSearch):
    """Tree search for the best sequence, which closes what cannot beat it."""

    set_hooks = _set_hooks

    def columns(self) -> Iterable[Column]:
        narrows = self.search.settings.sequences.width > 0
        return [
            Column("node", "nest.ceilings", np.float64, self.search.model.find_bound != 0),
            Column("node", "nest.queue", np.int32, narrows),
            Column("edge", "nest.in_beam", bool, narrows, False),
        ]

    def prepare(self, moves: int) -> None:
        super().prepare(moves)
        settings, nest = self.search.settings, self.search.nest
        self.buffers.provide(nest, "pinned", settings.horizon, np.int32)
        self.buffers.provide(nest, "chosen", settings.sequences.width, np.int32)
