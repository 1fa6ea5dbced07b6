"""Passing changes of a live environment's parameters on to the copies that a belief holds.

A parameter is an attribute that neither resets nor steps vary, which is found by running them in a copy.
Nothing else is taken from the live environment, since it may be hidden.
"""

from typing import Any, NamedTuple

from mctsplan.adapters.gymnasium.simulator.probing import random_action
from mctsplan.adapters.gymnasium.simulator.reset_copy import ResetCopy
from mctsplan.adapters.python_state.copying import Copier, UncopyableError
from mctsplan.adapters.python_state.edits import Inventory, changed_paths, inventory_of, lies_within, put
from mctsplan.adapters.python_state.generator_paths import Path, name_of
from mctsplan.errors import SnapshotError

_TRIAL_EPISODES, _TRIAL_STEPS = 16, 32


class Edit(NamedTuple):
    """A new value for one attribute. `in_place` says that the same array or container was changed."""

    path: Path
    value: Any
    in_place: bool


class Parameters:
    """Finds the edits that a program makes to a live environment, and repeats them in the private copy."""

    def __init__(self, layers: list[Any], simulator: ResetCopy) -> None:
        """`layers` are the live environment and its wrappers, of which the simulator holds copies."""
        self._layers, self._simulator = layers, simulator
        self._inventory = inventory_of(layers)
        self._varying: set[Path] | None = None

    def skip_changes(self) -> None:
        """Ignore all changes since the last call, since a step is known to have made them."""
        self._inventory = inventory_of(self._layers)

    def edits(self, *, is_unchanged: bool) -> list[Edit]:
        """The edits since the last call. `is_unchanged` says that no reset or step has come between."""
        before, now = self._inventory, inventory_of(self._layers)
        edits = [
            Edit(path, now[path].value, path in before and before[path].value is now[path].value)
            for path in changed_paths(before, now)
            if not self.varies(path)
        ]
        edits = [edit for edit in edits if is_unchanged or self._outlasts_reset(edit, now)]
        self._inventory = now
        return edits

    def apply(self, edits: list[Edit]) -> None:
        """Make the edits in the simulated state."""
        layers = self._simulator.snapshots.layers
        copier = Copier(self._simulator.streams.substitute, draws=True)
        copier.memo.update({id(live): private for live, private in zip(self._layers, layers, strict=True)})
        for path, value, in_place in edits:
            try:
                put(layers, path, copier.copy(value), in_place=in_place)
            except UncopyableError as error:
                raise SnapshotError(
                    f"`{name_of(path)}` of {self._simulator.name} was set to something that a belief cannot "
                    f"copy: {error}. Keep the whole state in Python attributes."
                ) from None

    def varies(self, path: Path) -> bool:
        """Whether resets or steps change the value at this path."""
        if self._varying is None:
            self._varying = self._find_varying()
        return lies_within(path, self._varying) or any(one[: len(path)] == path for one in self._varying)

    def _find_varying(self) -> set[Path]:
        simulator, varying = self._simulator, set[Path]()

        def compare() -> None:
            now = inventory_of(simulator.snapshots.layers)
            varying.update(changed_paths(root, now), root.keys() - now.keys())

        with simulator.isolated():
            simulator.reseed(0)
            simulator.rewind()
            root = inventory_of(simulator.snapshots.layers)
            for _ in range(_TRIAL_EPISODES):
                simulator.start()
                simulator.perturb()
                compare()
                for step in range(1, min(_TRIAL_STEPS, simulator.probe_steps // _TRIAL_EPISODES) + 1):
                    ended = any(simulator.step(random_action(simulator, simulator.streams.unwatched))[1:])
                    if ended or step.bit_count() == 1:
                        compare()
                    if ended:
                        break
        return varying

    def _outlasts_reset(self, edit: Edit, live: Inventory) -> bool:
        """Whether the new value differs from what a reset gives, and a reset leaves it as it is."""
        simulator = self._simulator

        def holds() -> bool:
            now = inventory_of(simulator.snapshots.layers)
            inside = [path for path in live if path[: len(edit.path)] == edit.path]
            return all(path in now and now[path].digest == live[path].digest for path in inside)

        with simulator.isolated():
            simulator.rewind()
            if holds():
                return False
            (_, index), (_, name) = edit.path[:2]
            if name in simulator.stack.roles[index].tables:  # neither resets nor rewinds change a table
                return True
            self.apply([edit._replace(in_place=False)])
            simulator.begin()
            return holds()
