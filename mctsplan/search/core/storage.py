"""The arrays behind a tree: made from declared columns, grown on demand, and kept under the memory cap."""

import math
from collections.abc import Iterable
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mctsplan.errors import SettingError
from mctsplan.model.adapter import Adapter
from mctsplan.search.core.growing_array import GrowingArray
from mctsplan.search.core.reroot import compact, index_nodes
from mctsplan.search.data.core import NONE, UNLIMITED, Columns, Edge, Node, Outcome, Prior, RawColumn
from mctsplan.search.data.search import Search

_LARGEST_GROWTH = 32 << 20
"""Bytes. Growing by more at once would hold up the clock and Ctrl-C."""
_FIRST_BYTES = 512 << 10
"""Pages that are never written cost nothing."""
_EARLY_BYTES, _EARLY_GROWTH = 1 << 20, 7
"""A smaller table grows by this factor, since each growth costs as much as hundreds of simulations."""
_LARGEST_SPARE = 8 << 20
_MOST_ROWS = 2**31 - 1
_BUCKET_BYTES = 16  # a node's share of the transposition table, at its emptiest
_NODE, _EDGE, _OUTCOME, _PRIOR = map(np.dtype, (Node, Edge, Outcome, Prior))


class Column(NamedTuple):
    """Declares something that is kept for each row of a table. It is stored, moved and freed with the row."""

    table: str
    """node, edge, outcome or particle."""
    field: str
    """The field of `Search` that points at it, such as `games.bounds`."""
    kind: Any
    width: int = 1
    """Items in a row. With 0 there is no column."""
    initial: Any = None
    """The value of a new row. With None, its user sets it."""
    lasting: bool = False
    """It stays as it is when its node loses its edges."""
    other_bytes: int = 0
    """What a row holds outside the array."""


def core_columns(search: Search, adapter: Adapter) -> list[Column]:
    settings, model = search.settings, search.model
    state_words, buckets = model.state_words * settings.stores_states, _BUCKET_BYTES * settings.transpositions
    return [
        Column("node", "tree.nodes", _NODE, other_bytes=buckets),
        Column("node", "tree.states", np.int64, state_words, other_bytes=adapter.snapshot_bytes),
        Column("node", "tree.marks", np.int64, settings.has_marks, 0),
        Column("edge", "tree.edges", _EDGE),
        Column("edge", "tree.vectors", np.float64, model.dimensions),
        Column("edge", "tree.priors", _PRIOR, settings.has_priors, (math.nan, 0.0)),
        Column("edge", "tree.closed", bool, settings.has_closed, False),
        Column("edge", "tree.pending", np.int32, settings.has_pending, 0),
        Column("outcome", "tree.outcomes", _OUTCOME, settings.has_outcomes),
        Column("outcome", "tree.rewards", np.float64, model.players * settings.has_outcomes),
    ]


def spare_rows(search: Search) -> dict[str, int]:
    """The most that one simulation can add to each table."""
    nodes, steps = search.settings.new_nodes, search.simulation.room
    return {
        "node": nodes,
        "edge": (nodes + 1) * search.tree.widest,
        "outcome": nodes + steps,
        "particle": steps,
    }


class Table:
    """Columns that grow together."""

    def __init__(self, name: str, columns: Iterable[Column]) -> None:
        self.name, self.room = name, 0
        self.columns = sorted(columns, key=lambda column: (column.initial is None, column.lasting))
        self.arrays = [GrowingArray(column.kind, int(column.width)) for column in self.columns]
        self.raw = (RawColumn * len(self.columns))()
        self._initial = []
        for raw, column, array in zip(self.raw, self.columns, self.arrays, strict=True):
            raw.row_bytes = array.rows.itemsize * column.width
            if column.initial is not None:
                self._initial.append(np.empty(int(column.width), column.kind))
                self._initial[-1][:] = column.initial
                raw.point("initial", self._initial[-1])
        self.row_bytes = sum(raw.row_bytes for raw in self.raw) + sum(c.other_bytes for c in self.columns)

    def resize(self, room: int, used: int) -> None:
        for raw, array in zip(self.raw, self.arrays, strict=True):
            array.resize(room, used)
            raw.point("rows", array.rows)
        self.room = room

    def point(self, search: Search) -> None:
        """Aim a search's fields at the arrays."""
        for column, raw in zip(self.columns, self.raw, strict=True):
            owner, _, field = column.field.rpartition(".")
            setattr(attrgetter(owner)(search) if owner else search, field, raw.rows)
        if self.name != "particle":  # those are never moved
            initialised = len(self._initial)
            reset = sum(not column.lasting for column in self.columns[:initialised])
            columns = Columns(self.raw[0].address, len(self.raw), initialised, reset)
            setattr(search.tree, f"{self.name}_columns", columns)


class Storage:
    """Owns the tables of one tree."""

    def __init__(self, search: Search, columns: Iterable[Column], memory: int) -> None:
        self._search, self._tree, self._memory = search, search.tree, memory
        by_table: dict[str, list[Column]] = {}
        for column in columns:
            if column.width:
                by_table.setdefault(column.table, []).append(column)
        self._tables = [Table(name, columns) for name, columns in by_table.items()]
        self.arrays: dict[str, NDArray[Any]] = {}
        """By the column's field, as [row, width]. None is valid once the tree has grown."""
        self._buckets = np.empty(0, np.int32)
        tree = self._tree
        tree.outcome_room = tree.particle_room = 0
        self.clear()
        least = {"node": 4, "edge": 2 * tree.widest, "outcome": 4, "particle": 4}
        needed = sum(least[table.name] * table.row_bytes for table in self._tables)
        if memory < 2 * needed:
            raise SettingError(f"memory={memory} bytes cannot hold the root. Give at least {2 * needed}.")
        for table in self._tables:
            self._resize(table, max(least[table.name], min(_FIRST_BYTES, memory // 8) // table.row_bytes))

    def clear(self) -> None:
        """Begin a new tree in the same arrays."""
        tree, search = self._tree, self._search
        tree.root, tree.deepest, tree.has_litter, self._rows_after_compaction = NONE, 0, False, 0
        tree.widest = max(search.model.action_count or 2 * search.settings.first_width, 2)
        tree.node_count = tree.edge_count = tree.outcome_count = tree.particle_count = 0
        search.progress.full = False
        self._buckets.fill(NONE)

    def point(self, search: Search) -> None:
        """Let another search work in these arrays, until they next grow."""
        for table in self._tables:
            table.point(search)

    @property
    def is_small(self) -> bool:
        """Whether its arrays are worth keeping for another tree, and too small to bear on the cap."""
        size = sum(table.room * table.row_bytes for table in self._tables)
        return size <= min(_LARGEST_SPARE, self._memory // 64)

    @property
    def used_bytes(self) -> int:
        return sum(self._count(table) * table.row_bytes for table in self._tables)

    @property
    def is_crowded(self) -> bool:
        return self.used_bytes > self._memory // 2

    @property
    def rows(self) -> int:
        """Edges and outcomes: what a pass over the tree costs."""
        return self._tree.edge_count + self._tree.outcome_count

    @property
    def rows_to_index(self) -> int:
        """The nodes that `make_room` may have to enter into a larger transposition table."""
        tree, settings = self._tree, self._search.settings
        grows = settings.transpositions and tree.node_count + settings.new_nodes > tree.node_room
        return tree.node_count if grows else 0

    def expect(self, simulations: int) -> None:
        """Make the first growth now, if it may come, while there is little to copy."""
        edges = self._tables[1]
        most = min(_EARLY_GROWTH * _FIRST_BYTES, self._memory // 64) // edges.row_bytes
        room = min(simulations * self._tree.widest, most)
        if room > edges.room:
            self._resize(edges, room)

    def make_room(self) -> bool:
        """Grow whatever the next simulation might overflow; return whether the cap allowed it."""
        return self.grow_by(spare_rows(self._search))

    def grow_by(self, spare: dict[str, int]) -> bool:
        """The same for so many more rows in these tables."""
        for table in self._tables:
            needed = self._count(table) + spare.get(table.name, 0)
            if needed <= table.room:
                continue
            is_early = table.room * table.row_bytes < _EARLY_BYTES
            step = min(
                table.room * (_EARLY_GROWTH - 1 if is_early else 1),
                min(_LARGEST_GROWTH, self._memory // 32) // table.row_bytes,
            )
            free = self._memory - sum(other.room * other.row_bytes for other in self._tables)
            # Half of what is free, so that one table's reserve cannot starve the others.
            room = min(max(needed, table.room + step), table.room + free // 2 // table.row_bytes, _MOST_ROWS)
            self._resize(table, room)
            if room < needed:
                self._search.progress.full = True
        return not self._search.progress.full

    def clear_litter(self) -> None:
        """Free the nodes that the search has cut off."""
        if self._tree.has_litter:
            self._tree.has_litter = False
            self._compact(UNLIMITED)

    def release(self, keep: int) -> bool:
        """Free what the root cannot reach, and all but the nearest `keep` rows, if that is worth a pass.

        Return whether it was.
        """
        search, rows, crowded = self._search, self.rows, self.is_crowded
        # A graph keeps most of its nodes from move to move: a pass at each could outweigh the search.
        if search.settings.transpositions and rows <= 1.5 * self._rows_after_compaction and not crowded:
            return False
        self._compact(min(keep, max(rows * (self._memory // 2) // self.used_bytes, 1)) if crowded else keep)
        return True

    def _compact(self, edge_limit: int) -> None:
        search, tree = self._search, self._tree
        maps = {f"{table.name}s": np.full(self._count(table), NONE, np.int32) for table in self._tables}
        maps["queue"] = np.empty(tree.node_count, np.int32)
        for field, array in maps.items():
            search.reroot.point(field, array)
        search.reroot.edge_limit = edge_limit
        compact.call(search.address)
        self._index()
        self._rows_after_compaction = self.rows
        search.progress.full = False

    def _count(self, table: Table) -> int:
        return int(getattr(self._tree, f"{table.name}_count"))

    def _resize(self, table: Table, room: int) -> None:
        table.resize(room, self._count(table))
        table.point(self._search)
        for column, array in zip(table.columns, table.arrays, strict=True):
            self.arrays[column.field] = array.rows
        setattr(self._tree, f"{table.name}_room", room)
        if table.name == "node" and 2 * room > len(self._buckets):
            self._index()

    def _index(self) -> None:
        if self._search.settings.transpositions:
            size = 1 << (2 * self._tables[0].room - 1).bit_length()
            self._buckets = np.full(size, NONE, np.int32)
            self._tree.point("buckets", self._buckets)
            self._tree.bucket_mask = size - 1
            index_nodes.call(self._search.address)
