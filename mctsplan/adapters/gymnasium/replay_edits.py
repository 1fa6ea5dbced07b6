"""What a program changes in a recorded environment between its steps, which a replay must change too."""

import pickle
from types import SimpleNamespace
from typing import Any, NamedTuple

from mctsplan.adapters.gymnasium.known_envs.box2d import bodies_in
from mctsplan.adapters.python_state.digests import table_digest
from mctsplan.adapters.python_state.edits import (
    Inventory,
    changed_paths,
    inventory_of,
    is_data,
    lies_within,
    put,
)
from mctsplan.adapters.python_state.generator_paths import Path, follow_path, name_of
from mctsplan.adapters.python_state.introspection import SCALARS


class Change(NamedTuple):
    """New contents of an array, a container or an attribute of an inner object."""

    path: Path
    pickled: bytes
    digest: int
    in_place: bool

    def make(self, env: Any) -> None:
        present = follow_path([env], self.path)
        if is_data(present) and table_digest(present) != self.digest:
            put([env], self.path, pickle.loads(self.pickled), in_place=self.in_place)


class EditWatcher:
    """Notices changes to the live environment's arrays, containers and bodies between its steps."""

    def __init__(self, env: Any, is_box2d: bool) -> None:
        self._env, self._is_stock = env, is_box2d and type(env).__module__.startswith("gymnasium.")
        """Gymnasium's own Box2D environments keep all in the world, and remove bodies as they render."""
        self._inventory: Inventory = {}
        self._bodies: dict[Any, Any] = {}
        self.changes: list[Change] = []
        """Those since the last event."""
        self.unrecorded: str | None = None
        """An attribute that was changed in this episode, in a way that cannot be replayed."""

    def take_baseline(self) -> None:
        self._inventory = inventory_of(
            [SimpleNamespace(world=self._env.world) if self._is_stock else self._env]
        )
        self._bodies = self._bodies_in(self._inventory)

    def compare(self) -> None:
        before, bodies = self._inventory, self._bodies
        self.take_baseline()
        for path in changed_paths(before, self._inventory) if before else ():
            value = self._inventory[path].value
            if not is_data(value):
                self.unrecorded = name_of(path) if path in before else self.unrecorded
            elif len(path) > 2 or type(value) not in SCALARS:
                self.changes.append(_change(path, value, path in before and before[path].value is value))
        for place in self._bodies.keys() | (() if self._is_stock else bodies.keys()):
            if before and self._bodies.get(place) != bodies.get(place):
                self.unrecorded = name_of(place[0])

    def take(self) -> list[Change]:
        self.compare()
        changes, self.changes = self.changes, []
        return changes

    def begin(self) -> list[Change]:
        """After a reset, return the data that it did not set. A newly built environment may lack them."""
        self.unrecorded, now = None, {} if self._is_stock else inventory_of([self._env])
        reset = changed_paths(self._inventory, now)
        holders = {path[:end] for path in reset for end in range(len(path))}
        kept = {
            path: value
            for path, (value, _) in now.items()
            if path not in holders and not lies_within(path, reset) and self._inventory[path].value is value
            if (len(path) > 2 or type(value) not in SCALARS) and is_data(value)
        }
        return [
            _change(path, value, True) for path, value in kept.items() if not lies_within(path[:-1], kept)
        ]

    def _bodies_in(self, inventory: Inventory) -> dict[Any, Any]:
        return {
            (path, key): body
            for path, entry in inventory.items()
            for key, body in bodies_in(entry.value).items()
        }


def _change(path: Path, value: Any, in_place: bool) -> Change:
    return Change(path, pickle.dumps(value), table_digest(value), in_place)
