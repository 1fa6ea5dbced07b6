"""The twin of any toy text environment that steps by its transition table `P`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.adapters.gymnasium.compiled.twin import Twin
from mctsplan.model.adapter import RestartSearch
from mctsplan.model.definition import State, compiled
from mctsplan.native.random import Random


@compiled(checked=False)
class Table(Twin):
    repeats = True
    _table: Any = None
    _version = 0

    def copy_parameters(self, env: Any) -> Any:
        # Comparing is quick, because the copy shares the table's tuples.
        if self._table != env.P:
            self._read(env)
            self._table = {s: {a: [*moves] for a, moves in row.items()} for s, row in env.P.items()}
            self._version += 1
        return self._version

    def _read(self, env: Any) -> None:
        rows = [[env.P[s][a] for a in range(self.action_space.n)] for s in range(len(env.P))]
        widest = max(len(moves) for row in rows for moves in row)
        if any(type(move) is not tuple for row in rows for moves in row for move in moves):
            raise RestartSearch  # a list could be edited unnoticed
        padding = [(0.0, 0, 0.0, False)] * widest
        table = np.array([[[*moves, *padding][:widest] for moves in row] for row in rows], np.float64)
        self.chances, self.rewards = table[..., 0].copy(), table[..., 2].copy()
        self.targets, self.ends = table[..., 1].astype(np.int32), table[..., 3] != 0
        whole = np.allclose(self.chances.sum(axis=2), 1, rtol=0, atol=1e-7) and self.chances.min() >= 0
        if not whole or not np.isin(table[..., 1], range(len(rows))).all() or not np.isfinite(table).all():
            raise RestartSearch
        self.deterministic = bool(((self.chances > 0).sum(axis=2) == 1).all())

    def state_of(self, env: Any) -> State:
        return State(cell=range(len(self.chances)).index(int(env.s)))

    def observe(self, state: State) -> int:
        return state.cell

    def randomise(self, env: Any, rng: Random) -> None:
        env.s = rng.integers(len(self.chances))

    def step(self, state: State, action: int, rng: Random) -> tuple[float, bool]:
        move = (state.cell, action, rng.outcome(self.chances[state.cell, action]))
        state.cell = int(self.targets[move])
        return self.rewards[move], self.ends[move]


@compiled(checked=False)
class MaskedTable(Table):
    """Taxi, whose mask leaves out the actions that change nothing."""

    _map: Any = None

    def copy_parameters(self, env: Any) -> Any:
        if env.fickle_passenger:  # a change of mind is not in the table
            raise RestartSearch
        version, streets = super().copy_parameters(env), (env.desc.tobytes(), [*env.locs], len(env.P))
        if streets != self._map:
            self.masks = np.array([env.action_mask(cell) for cell in range(len(env.P))]) != 0
            self._map = streets
        return version, streets

    def legal_actions(self, state: State, out: NDArray[np.int64]) -> int:
        count = 0
        for action in range(len(out)):
            out[count] = action
            count += self.masks[state.cell, action]
        return count
