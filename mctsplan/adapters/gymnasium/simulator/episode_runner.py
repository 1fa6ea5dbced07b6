"""Private episodes in a simulator whose copy of the environment can be reset."""

from typing import Any

import gymnasium
import numpy as np

from mctsplan.adapters.gymnasium.futures.detect.derived import as_default_rng
from mctsplan.adapters.gymnasium.futures.episodes import EpisodeRunner, ResetError
from mctsplan.adapters.gymnasium.futures.fields import Fields, fields_of
from mctsplan.adapters.gymnasium.simulator.env_simulator import EnvSimulator
from mctsplan.adapters.gymnasium.simulator.probing import is_allowed, random_action
from mctsplan.adapters.gymnasium.snapshots.clone_restore import CloneRestore
from mctsplan.adapters.gymnasium.snapshots.private_copy import PrivateCopy
from mctsplan.adapters.gymnasium.snapshots.replay import Replay
from mctsplan.adapters.python_state.digests import INCIDENTAL
from mctsplan.adapters.python_state.generator_paths import (
    Path,
    generator_paths,
    generators_at,
    generators_in,
    put_at,
)
from mctsplan.adapters.python_state.introspection import attributes, is_library, module_of
from mctsplan.adapters.python_state.random_streams import distinct
from mctsplan.adapters.python_state.snapshots import Snapshot
from mctsplan.model.simulator import UNKNOWN
from mctsplan.side_effects import no_side_effects

_LONGEST_EPISODE = 200


class EnvEpisodeRunner(EpisodeRunner):
    """Plays private episodes in a duplicate of a simulator."""

    def __init__(self, simulator: EnvSimulator) -> None:
        stack = simulator.stack
        self.simulator, self._limit = simulator, stack.episode_steps()
        is_slow = simulator.probe_steps < 1_000
        self.most_steps = max(simulator.probe_steps // 4, 4) if is_slow else _LONGEST_EPISODE
        self._steps, self._has_ended = 0, False
        self._generators: list[Path] = []
        if simulator.snapshots.method == Replay.method:
            self.obstacle, self.most_steps = "a replay repeats it", min(self.most_steps, 32)
        self._ignored, names = {*INCIDENTAL, *stack.public}, stack.reach.names
        if not names.isdisjoint({"np_random_seed", "_np_random_seed"}):
            self._ignored.remove("_np_random_seed")
        if stack.profile.known:  # the profile covers the library's own attributes
            self._ignored |= {*stack.profile.hidden, *(set(attributes(stack.core)) - names)}
        if isinstance(simulator.snapshots, CloneRestore):
            self._ignored |= simulator.snapshots.cloners_own

    def rewind(self) -> None:
        self.simulator.rewind()
        self._steps, self._generators, self._has_ended = 0, [], False

    def reset(self, seed: int | None, *, again: bool = False) -> None:
        if not again:
            self.rewind()
        try:
            with no_side_effects(self.simulator.name):  # a refusal here must not end the outer guard
                self.simulator.reset(seed)
        except Exception as error:
            raise ResetError(f"{type(error).__name__}: {str(error).partition(', and ')[0]}") from error
        self._steps, self._generators, self._has_ended = 0, [], False

    def reset_from(self, generator: Any) -> None:
        self.rewind()
        layers = self.simulator.layers
        for path, own in generators_in(layers).items():
            if isinstance(own, np.random.Generator):
                put_at(layers, path, generator)
        with as_default_rng(generator):
            self.reset(None, again=True)

    def roots(self) -> list[Any]:
        return self.simulator.roots()

    def seen(self) -> Any:
        simulator = self.simulator
        seen = None if simulator.observation is UNKNOWN else simulator.observation
        return [seen, simulator.current_mask()] if simulator.masked and not self._has_ended else seen

    def choose(self, rng: np.random.Generator) -> Any:
        return random_action(self.simulator, rng)

    def allows(self, action: Any) -> bool:
        return is_allowed(self.simulator, action)

    def _step(self, action: Any) -> tuple[Any, bool]:
        self._has_ended = True  # if it fails
        reward, terminated, truncated = self.simulator.step(action)
        self._steps += 1
        self._has_ended = bool(terminated or truncated or self._steps == self._limit)
        return reward, self._has_ended

    def save(self) -> Any:
        return self.simulator.save(), self._steps, generator_paths(self.simulator.layers, spaces=True)

    def load(self, saved: Any) -> None:
        snapshot, self._steps, self._generators = saved
        self.simulator.load(snapshot)
        self._has_ended = False

    def reseed(self, seed: int) -> None:
        """Also reseed the generators that a reset has made, which the streams do not know of."""
        streams, layers = self.simulator.streams, self.simulator.layers
        streams.restart(seed)
        paths = self._generators or generator_paths(layers, spaces=False)
        outside = generators_in([[variable.read() for variable in self.simulator.shared.variables]])
        for generator in distinct(*generators_at(layers, paths).values(), *outside.values()):
            streams.reseed(generator)

    def may_change(self, path: Path) -> bool:
        return not self.simulator.stack.written.isdisjoint(name for _, name in path if isinstance(name, str))

    def has_native_state(self) -> bool:
        snapshots = self.simulator.snapshots
        if isinstance(snapshots, CloneRestore):
            return not snapshots.is_in_python()
        return not self.simulator.stack.profile.known and (
            snapshots.method == Replay.method or Snapshot(snapshots.layers).opaque
        )

    def fields(self, *, tables: bool = False) -> Fields:
        snapshots, roots = self.simulator.snapshots, self.roots()
        skip = {
            *map(id, roots),
            *(snapshots.constants if isinstance(snapshots, PrivateCopy) and not tables else ()),
        }
        own = [None if _is_stock_wrapper(root) else root for root in roots]
        return fields_of(own, skip, self._ignored, enters_native=isinstance(snapshots, PrivateCopy))


def _is_stock_wrapper(layer: Any) -> bool:
    """A library's wrapper hides nothing: its running means and the like follow from what is observed."""
    return isinstance(layer, gymnasium.Wrapper) and is_library(module_of(type(layer)))
