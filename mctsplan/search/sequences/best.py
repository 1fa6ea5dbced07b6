"""Keeping the best sequence of actions, and carrying it to the next decision."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.native.intrinsics import address_of, call, copy
from mctsplan.native.jit import entry, kernel
from mctsplan.search.core.extension import Extension, RootSummary
from mctsplan.search.core.recommend import recommend
from mctsplan.search.core.tree import append_edge, root_edge
from mctsplan.search.data.core import MAX, SEQUENCE
from mctsplan.search.data.search import Search
from mctsplan.search.data.sequences import Sequence


@kernel
def assign(search: Search, target: Sequence, source: Sequence) -> None:
    target.length, target.value, target.ends = source.length, source.value, source.ends
    copy(target.actions, source.actions, source.length)
    copy(target.vectors, source.vectors, source.length * search.model.dimensions)


@kernel
def back_up_at_root(search: Search, index: int, value: float) -> None:
    """Count the return of a simulation that did not descend the tree, for its first action."""
    simulation, depth = search.simulation, search.simulation.depth
    simulation.path[0].node, simulation.path[0].edge = search.tree.root, index
    simulation.rewards[0], simulation.depth, search.model.returns[0] = value, 1, 0.0
    call(search.hooks.back_up, search)
    simulation.depth = depth


@kernel
def edge_of_plan(search: Search) -> int:
    """The root's edge for the best sequence, in a search without a tree. Vectors share a single edge."""
    tree, best, size = search.tree, search.sequences.best, search.model.dimensions
    root = tree.nodes[tree.root]
    if size:
        index = root.first_edge if root.edge_count else append_edge(tree, root)
        copy(tree.vectors + index * size, best.vectors, size)
    else:
        index = root_edge(tree, best.actions[0])
    search.sequences.best_place = index - root.first_edge
    return index


@kernel
def follow_best(search: Search) -> None:
    sequences, recommendation, final = search.sequences, search.recommendation, search.settings.final
    # A kept tree can know better than the sequence, if the last action played was not the sequence's.
    is_as_good = recommendation.value - sequences.best.value <= 1e-9 * abs(sequences.best.value)
    if sequences.valued and (final == SEQUENCE or (final == MAX and is_as_good)):
        recommend(search, search.tree.nodes[search.tree.root].first_edge + sequences.best_place)
    if final == SEQUENCE:
        recommendation.value = sequences.best.value


@entry
def _set_hooks(search: Search) -> None:
    search.hooks.leader = address_of(follow_best, search)


class SequenceReader(Extension):
    """The base of the extensions that read the best sequence from Python."""

    @property
    def codes(self) -> NDArray[Any]:
        """The best sequence's codes or vectors, as a view."""
        best, field = self.search.sequences.best, "vectors" if self.search.model.dimensions else "actions"
        return self.buffers.held(best, field)[: best.length]


class BestSequence(SequenceReader):
    """Holds the best sequence for whichever extension searches for it."""

    set_hooks = _set_hooks

    @property
    def ends(self) -> bool:
        return self.search.sequences.best.ends

    def fit(self) -> None:
        room, sequences = self.buffers.script_room, self.search.sequences
        for sequence in (sequences.current, sequences.best):
            self._arrays = (
                self.buffers.lengthen(sequence, "actions", (room,), np.int32),
                self.buffers.lengthen(sequence, "vectors", (room, self.search.model.dimensions), np.float64),
            )

    def prepare(self, moves: int) -> None:
        """Drop the first actions, which have been played or passed over."""
        best = self.search.sequences.best
        length = max(best.length - moves, 0) if moves >= 0 else 0
        for array in self._arrays if length else ():
            array[:length] = array[moves : best.length]
        best.length, self.search.sequences.valued = length, False

    def adopt(self, codes: NDArray[Any], ends: bool) -> None:
        """Carry another search's best sequence on, in place of this one's."""
        best, own = self.search.sequences.best, self._arrays[bool(self.search.model.dimensions)]
        length = min(len(codes), len(own))
        own[:length], best.length, best.ends = codes[:length], length, ends and length == len(codes)

    def amend(self, summary: RootSummary) -> None:
        by_sequence = self.search.settings.final == SEQUENCE
        if by_sequence or summary.leader == self.search.sequences.best_place:
            summary.line = self.codes
        if by_sequence:
            summary.value = self.search.sequences.best.value

    def forget(self) -> None:
        self.search.sequences.best.length = 0
