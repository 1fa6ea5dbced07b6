"""Writing a Minari dataset, one complete episode at a time."""

import pickle
import signal
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from gymnasium import spaces

from mctsplan.adapters.gymnasium.inspection import env_name
from mctsplan.errors import MctsplanError, ProblemError, SettingError
from mctsplan.result import advantages

_SPARE_BYTES = 256 << 10
"""For HDF5's indices, and for its chunks, which it writes whole."""


@dataclass
class Trajectory:
    """One recorded episode. It has one more observation than it has actions."""

    seed: int
    observations: list[Any]
    actions: list[Any] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)
    terminated: bool = False
    truncated: bool = False
    infos: dict[str, Any] = field(default_factory=dict)


class DatasetWriter:
    """Checks the id and the spaces at once, but creates the dataset only when the first episode is added."""

    def __init__(self, dataset_id: str, env: Any, metadata: dict[str, Any]) -> None:
        _require_new(dataset_id)
        _require_storable(env)
        self._id, self._env, self._metadata = dataset_id, env, metadata
        self.dataset: Any = None
        self.spec: Any = None
        """The spec for `recover_environment`. It must be set before the first episode is added."""

    def add(self, episode: Trajectory) -> None:
        from minari.data_collector import EpisodeBuffer

        earlier = [False] * (len(episode.actions) - 1)
        buffer = EpisodeBuffer(
            seed=episode.seed,
            observations=_stacked(self._env.observation_space, episode.observations),
            actions=_stacked(self._env.action_space, episode.actions),
            rewards=episode.rewards,
            terminations=[*earlier, bool(episode.terminated)],
            truncations=[*earlier, bool(episode.truncated)],
            infos=episode.infos,
        )
        _require_room(self._id, 2 * len(pickle.dumps(buffer)) + _SPARE_BYTES)
        with _uninterrupted():
            if self.dataset is None:
                self._create()
            self._update_metadata(bool(episode.infos["saw_hidden_state"].any()))
            self.dataset.update_dataset_from_buffer([buffer])

    def _update_metadata(self, saw_hidden_state: bool) -> None:
        metadata = self._metadata
        if saw_hidden_state:
            metadata["saw_hidden_state"] = True
        marks = advantages(metadata.get("saw_hidden_state"), metadata["settings"].get("foresight"))
        name = f"mctsplan {metadata['algorithm']}" + f" ({marks})" * bool(marks)
        self.dataset.storage.update_metadata({"mctsplan": metadata, "algorithm_name": name})

    def _create(self) -> None:
        import minari

        _require_new(self._id)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # each asks for an author's data
            self.dataset = minari.create_dataset_from_buffers(
                self._id,
                [],
                env=self.spec,
                observation_space=self._env.observation_space,
                action_space=self._env.action_space,
                data_format="hdf5",
                jpeg_encoding=False,
            )


def _require_new(dataset_id: str) -> None:
    from minari.dataset.minari_dataset import parse_dataset_id
    from minari.storage import get_dataset_path

    try:
        parse_dataset_id(dataset_id)
    except (TypeError, ValueError):
        raise SettingError(
            f"dataset_id={dataset_id!r} is not valid. Give a name and a version, as in 'lake/planned-v0'."
        ) from None
    if (path := get_dataset_path(dataset_id)).exists():
        raise SettingError(
            f"The dataset {dataset_id!r} exists already, in {path}. Give another version, "
            f"or remove it with minari.delete_dataset({dataset_id!r})."
        )


def _require_room(dataset_id: str, size: int) -> None:
    """HDF5 may crash when a write fails. A trial write notices a quota, which the free space does not."""
    from minari.storage import get_dataset_path

    folder = get_dataset_path()
    try:
        with tempfile.TemporaryFile(dir=folder) as trial:
            trial.write(bytes(size))
    except OSError as error:
        raise MctsplanError(
            f"An episode of {dataset_id!r} cannot be written in {folder} ({error.strerror}). Those before it "
            "are kept. Make room, or set MINARI_DATASETS_PATH to another folder."
        ) from None


def _require_storable(env: Any) -> None:
    from minari.serialization import serialize_space

    for space in (env.observation_space, env.action_space):
        try:
            serialize_space(space)
        except NotImplementedError:
            raise ProblemError(
                f"Minari cannot store the space {space} of {env_name(env)}. Wrap it so that it has "
                "only Box, Discrete, MultiDiscrete, MultiBinary or Text, or a Dict or Tuple of those."
            ) from None


def _stacked(space: Any, values: list[Any]) -> Any:
    if isinstance(space, spaces.Dict):
        return {name: _stacked(part, [value[name] for value in values]) for name, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_stacked(part, [value[at] for value in values]) for at, part in enumerate(space.spaces))
    return values if isinstance(space, spaces.Text) else np.array(values, space.dtype)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Delay Ctrl-C until the block ends, because half an episode would make the dataset unreadable."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is None:
        yield
        return
    pressed: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pressed:
            signal.raise_signal(signal.SIGINT)
