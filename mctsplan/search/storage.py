"""The arrays behind a tree: sized for its settings, grown on demand, and kept under the memory cap."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.errors import SettingError
from mctsplan.search.column import Column
from mctsplan.search.data import BELLMAN, BY_ACTION, NONE, TREES, UNLIMITED, Edge, Node, Outcome, Search
from mctsplan.search.games.data import Bounds, Hint
from mctsplan.search.guided.data import Advice
from mctsplan.search.hidden.data import Offer, Particle
from mctsplan.search.reroot import compact, index_nodes

_LARGEST_GROWTH = 32 << 20
"""Bytes. Growing by more at once would hold up the clock and Ctrl-C."""
_FIRST_BYTES = 512 << 10
"""Pages that are never written cost nothing."""
_EARLY_BYTES, _EARLY_GROWTH = 1 << 20, 7
"""A smaller table grows by this factor, since each growth costs as much as hundreds of simulations."""
_LARGEST_SPARE = 8 << 20
_MOST_ROWS = 2**31 - 1
_SLOT_BYTES = 16  # a node's share of the table of slots, at its emptiest

NODE, EDGE, OUTCOME = np.dtype(Node), np.dtype(Edge), np.dtype(Outcome)
_HINT, _BOUNDS, _OFFER, _PARTICLE, _ADVICE = map(np.dtype, (Hint, Bounds, Offer, Particle, Advice))


@dataclass
class Table:
    """Columns that grow together."""

    name: str
    columns: dict[str, tuple[Any, int]]
    """For each field of the tree, its type and its items a row."""
    other_bytes: int = 0
    """What a row holds outside the columns."""

    def __post_init__(self) -> None:
        self.columns = {field: column for field, column in self.columns.items() if column[1]}
        self.row_bytes = self.other_bytes + sum(
            np.dtype(kind).itemsize * n for kind, n in self.columns.values()
        )
        self.room = 0


def spare_rows(search: Search) -> dict[str, int]:
    """The most that one simulation can add to each table."""
    nodes, steps = search.settings.new_nodes, search.walk.room
    return {
        "node": nodes,
        "edge": (nodes + 1) * search.tree.widest,
        "outcome": nodes + steps,
        "particle": steps,
    }


class Storage:
    def __init__(self, search: Search, memory: int, snapshot_bytes: int) -> None:
        self._search, self._tree, self._memory = search, search.tree, memory
        settings, model = search.settings, search.model
        bellman, graph = settings.backup == BELLMAN, settings.transpositions
        players, weighted = model.players, settings.hidden.observation_k > 0
        node_columns = {
            "nodes": (NODE, 1),
            "states": (np.int64, model.state_words if settings.outcome_k else 0),
            "values": (np.float64, players * bellman),
            "estimates": (np.float64, players * bellman),
            "novelty": (np.float64, int(bellman)),
            "marks": (np.int64, int(bellman or graph)),
            "ceilings": (np.float64, int(settings.family == TREES and model.find_bound != 0)),
            "queue": (np.int32, int(settings.width > 0)),
            "node_bounds": (_BOUNDS, int(settings.games.solver)),
            "percepts": (np.float64, model.observation_size * weighted),
            "guesses": (np.float64, int(settings.guide.any)),
            "newest": (np.int32, int(weighted)),
        }
        edge_columns = {
            "edges": (EDGE, 1),
            "vectors": (np.float64, model.dimensions),
            "hints": (_HINT, int(settings.games.hinted)),
            "bounds": (_BOUNDS, int(settings.games.solver)),
            "advice": (_ADVICE, int(settings.guide.any)),
            "offers": (_OFFER, int(settings.hidden.any)),
        }
        outside = _SLOT_BYTES * graph + (snapshot_bytes if settings.outcome_k else 0)
        self._tables = [Table("node", node_columns, outside), Table("edge", edge_columns)]
        if settings.children != BY_ACTION:
            self._tables.append(
                Table("outcome", {"outcomes": (OUTCOME, 1), "rewards": (np.float64, players)})
            )
        if weighted:
            columns = {"particles": (_PARTICLE, 1), "particle_states": (np.int64, model.state_words)}
            self._tables.append(Table("particle", columns, snapshot_bytes))
        self.arrays: dict[str, NDArray[Any]] = {}
        self._columns = {
            field: Column(*form) for table in self._tables for field, form in table.columns.items()
        }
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
        tree.root, tree.deepest, self._rows_after_compaction = NONE, 0, 0
        tree.widest = max(search.model.action_count or 2 * search.settings.guide.samples, 2)
        tree.node_count = tree.edge_count = tree.outcome_count = tree.particle_count = 0
        search.progress.full = False
        if "slots" in self.arrays:
            self.arrays["slots"].fill(NONE)

    @property
    def is_small(self) -> bool:
        """Whether its arrays are worth keeping for another tree, and too small to bear on the cap."""
        size = sum(table.room * table.row_bytes for table in self._tables)
        return size <= min(_LARGEST_SPARE, self._memory // 64)

    @property
    def used_bytes(self) -> int:
        return sum(self._count(table) * table.row_bytes for table in self._tables)

    @property
    def rows(self) -> int:
        """Edges and outcomes: what a pass over the tree costs."""
        return self._tree.edge_count + self._tree.outcome_count

    @property
    def rows_to_index(self) -> int:
        """The nodes that `make_room` may have to enter into a larger table."""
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
        """Free what a narrowing or nested search has cut off, and no more."""
        nest = self._search.nest
        if nest.litter:
            nest.litter = False
            self._compact(UNLIMITED)

    def release(self, keep: int) -> bool:
        """Free what the root cannot reach, and all but the nearest `keep` rows, if that is worth a pass.

        Return whether it was.
        """
        search, rows = self._search, self.rows
        crowded = self.used_bytes > self._memory // 2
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
            search.move.point(field, array)
        search.move.edge_limit = edge_limit
        compact.call(search.address)
        self._index()
        self._rows_after_compaction = self.rows
        search.progress.full = False

    def _count(self, table: Table) -> int:
        return int(getattr(self._tree, f"{table.name}_count"))

    def _resize(self, table: Table, room: int) -> None:
        for field in table.columns:
            column = self._columns[field]
            column.resize(room, self._count(table))
            self.arrays[field] = column.rows
            self._tree.point(field, column.rows)
        table.room = room
        setattr(self._tree, f"{table.name}_room", room)
        if table.name == "node" and 2 * room > len(self.arrays.get("slots", ())):
            self._index()

    def _index(self) -> None:
        if self._search.settings.transpositions:
            size = 1 << (2 * self._tables[0].room - 1).bit_length()
            slots = self.arrays["slots"] = np.full(size, NONE, np.int32)
            self._tree.point("slots", slots)
            self._tree.slot_mask = size - 1
            index_nodes.call(self._search.address)
