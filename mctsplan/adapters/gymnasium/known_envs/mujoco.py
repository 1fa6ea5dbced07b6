"""MuJoCo: private models and data, which are rewound in place."""

import copy
import ctypes
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
from numpy.lib.array_utils import byte_bounds
from xxhash import xxh3_64_intdigest

from mctsplan.adapters.gymnasium.known_envs.profile import EnvProfile, NativeState
from mctsplan.adapters.python_state.digests import hash_outline
from mctsplan.adapters.python_state.mujoco_views import arrays_of, is_model, lends, owners_in, structs_of
from mctsplan.adapters.python_state.random_streams import RandomStreams
from mctsplan.errors import SnapshotError

_STALE = ("xpos", "xipos")
"""Gymnasium's Ant and Humanoid read these before simulating, as the previous step left them."""
_ASSETS, _LARGE = ("tex_", "mesh_", "bvh_", "oct_", "skin_"), 2**16
"""Arrays of these kinds and of more bytes are not rewound. Steps that change one are refused."""
_DATA_BYTES = 2**19
"""What an MjData takes besides its arrays. Most of its arena is reserved and never used."""


class Mujoco(EnvProfile):
    known = True
    repeats = False
    probe_steps = 1_000
    state = ()
    bookkeeping = ("mujoco_renderer",)

    def native_state(self, layers: list[Any], streams: RandomStreams, library_only: bool) -> NativeState:
        return Physics(layers, library_only)

    def was_reset(self, core: Any) -> bool:
        return core._np_random is not None or core.data.time > 0 or bool(core.data.xquat.any())

    def finished(self, core: Any) -> bool:
        if type(core).__name__ == "InvertedPendulumEnv":
            return bool(abs(core.data.qpos[1]) > 0.2)
        if type(core).__name__ == "InvertedDoublePendulumEnv":
            return bool(core.data.time > 0 and core.data.site_xpos[0][2] <= 1)
        return bool(getattr(core, "_terminate_when_unhealthy", False) and not core.is_healthy)

    def observe(self, core: Any) -> Any:
        return core._get_obs()


class Physics(NativeState):
    """Private copies of MuJoCo's models and data. A user's own step may read or write any part of them."""

    method = "a private copy, with MuJoCo's state"

    def __init__(self, layers: list[Any], library_only: bool) -> None:
        self._layers, self._library_only = layers, library_only
        self._parts: list[_Model | _Data] = []
        self._renderer: Any = None

    def follow(self, core: Any) -> dict[int, Any]:
        known: dict[int, Any] = {id(part.live): part for part in self._parts}
        parts: dict[int, Any] = {}
        for live in [core.model, core.data] if self._library_only else owners_in(self._layers):
            part = known.get(id(live))
            if is_model(live):
                part = part if part and part.follow() else _Model(live, self._library_only)
            else:
                model = parts[id(core.model if self._library_only else live.model)].private
                if not (part and part.private.model is model):
                    part = _Data(live, model, self._library_only)
                part.follow()
            parts[id(live)] = part
        self._parts = list(parts.values())
        self.rules = hash_outline([part.digest for part in self._parts if isinstance(part, _Model)])
        self.snapshot_bytes = sum(part.nbytes for part in self._parts)
        replacements = {id(live): private for part in self._parts for live, private in part.pairs}
        if getattr(core, "mujoco_renderer", None) is not None:
            replacements[id(core.mujoco_renderer)] = self._renderer_like(core.mujoco_renderer, replacements)
        return replacements

    def _renderer_like(self, live: Any, replacements: dict[int, Any]) -> Any:
        """For observations made of pixels. It opens nothing until it is asked to draw."""
        model, data = (replacements.get(id(getattr(live, name, None))) for name in ("model", "data"))
        if self._renderer is None or self._renderer.data is not data:
            self._renderer = copy.copy(live)
            vars(self._renderer).update(model=model, data=data, viewer=None, _viewers={})
        return self._renderer

    @contextmanager
    def isolated(self) -> Iterator[None]:
        with _Warnings.muted():
            yield
        for part in () if self._library_only else self._parts:
            if isinstance(part, _Model):
                part.require_same_assets()

    def save(self) -> Any:
        return self._parts, [part.save() for part in self._parts]

    def restore(self, saved: Any) -> None:
        self._parts, states = saved
        for part, state in zip(self._parts, states, strict=True):
            part.restore(state)

    def outline(self) -> Any:
        return [part.outline() for part in self._parts]


class _Model:
    """A private model. Its state is its memory: the options, and all arrays but large assets."""

    def __init__(self, live: Any, library_only: bool) -> None:
        self.live, self.private = live, copy.copy(live)
        self.pairs = _pairs(live, self.private, library_only)
        self._file = np.zeros(sys.modules["mujoco"].mj_sizeModel(live), np.uint8)
        self._spans = [] if library_only else _spans_of(self.private)
        self._live_spans = [] if library_only else _spans_of(live)
        self.digest, self._first = self._digest_of(live), [span.tobytes() for span in self._spans]
        self._last, self.nbytes = self._first, sum(map(len, self._spans))

    def follow(self) -> bool:
        """Take on the live model's values. Say whether that has made the two the same."""
        digest, self._first = self._digest_of(self.live), [span.tobytes() for span in self._live_spans]
        self.restore(self._first)
        is_same = digest == self.digest or digest == self._digest_of(self.private)
        self.digest = digest
        return is_same

    def _digest_of(self, model: Any) -> int:
        sys.modules["mujoco"].mj_saveModel(model, None, self._file)
        return xxh3_64_intdigest(self._file.data)

    def require_same_assets(self) -> None:
        state = self.save()
        self.restore(self._first)
        digest = self._digest_of(self.private)
        self.restore(state)
        if digest != self.digest:
            self.digest = 0  # so that the next decision makes a new copy
            raise SnapshotError(
                "A step changes a large mesh or texture of a MuJoCo model, and those are not rewound. "
                "Change it in reset() or render() instead."
            )

    def save(self) -> Any:
        state = [span.tobytes() for span in self._spans]
        self._last = self._last if state == self._last else state
        return self._last

    def restore(self, state: Any) -> None:
        for span, contents in zip(self._spans, state, strict=True):
            span[:] = contents

    def outline(self) -> Any:
        return list(map(xxh3_64_intdigest, self._spans))


class _Data:
    """Private data. Gymnasium's own environments need only what the integrator reads, and `_STALE`."""

    def __init__(self, live: Any, model: Any, library_only: bool) -> None:
        self._mujoco = mujoco = sys.modules["mujoco"]
        self.live, self.private = live, mujoco.MjData(model)
        self.pairs = _pairs(live, self.private, library_only)
        self._model, self._library_only = model, library_only
        self._parts = mujoco.mjtState.mjSTATE_INTEGRATION
        self._size = mujoco.mj_stateSize(model, self._parts)
        self._stale = [getattr(self.private, name) for name in _STALE]
        self._derived = self._stale if library_only else [_buffer_of(self.private)]
        few = 8 * self._size + sum(array.nbytes for array in self._stale)
        self.nbytes = few if library_only else _DATA_BYTES + live.nbuffer + live.maxuse_arena

    def follow(self) -> None:
        self._mujoco.mj_copyData(self.private, self._model, self.live)

    def _state(self) -> Any:
        state = np.empty(self._size)
        self._mujoco.mj_getState(self._model, self.private, state, self._parts)
        return state

    def save(self) -> Any:
        if self._library_only:
            return self._state(), [array.copy() for array in self._stale]
        whole = self._mujoco.MjData(self._model)
        self._mujoco.mj_copyData(whole, self._model, self.private)
        return whole

    def restore(self, saved: Any) -> None:
        if not self._library_only:
            self._mujoco.mj_copyData(self.private, self._model, saved)
            return
        state, arrays = saved
        self._mujoco.mj_setState(self._model, self.private, state, self._parts)
        for array, contents in zip(self._stale, arrays, strict=True):
            array[...] = contents

    def outline(self) -> Any:
        return [self._state().tobytes(), *map(xxh3_64_intdigest, self._derived)]


def _pairs(live: Any, private: Any, library_only: bool) -> list[tuple[Any, Any]]:
    """Each live object with the private one that replaces it."""
    views = () if library_only else zip(structs_of(live), structs_of(private), strict=True)
    return [(live, private), *views]


def _spans_of(model: Any) -> list[memoryview]:
    """The model's memory: its struct up to the end of `stat`, which has no pointers, and its arrays."""
    bounds = [(model._address, byte_bounds(model.stat.center)[1])]
    arrays = [
        (byte_bounds(array), name)
        for name, array in arrays_of(model).items()
        if array.size and lends(model, array)
    ]
    joins = False
    for (start, end), name in sorted(arrays):
        is_kept = end - start <= _LARGE or not name.startswith(_ASSETS)
        if is_kept:
            bounds.append((bounds.pop()[0] if joins else start, end))
        joins = is_kept
    return [_memory(start, end - start) for start, end in bounds]


def _buffer_of(data: Any) -> memoryview:
    """The memory of all arrays of fixed size, starting at `qpos`. It is empty if nothing can move."""
    return _memory(data.qpos.ctypes.data, data.nbuffer if data.qpos.size else 0)


def _memory(address: int, size: int) -> memoryview:
    return memoryview((ctypes.c_char * size).from_address(address)).cast("B")


class _Warnings:
    """MuJoCo would print, and log to a file, each simulation that a wild action makes unstable.

    It has one handler for the whole process, so the warnings of other threads are passed on.
    """

    _lock = threading.Lock()
    _threads: ClassVar[list[int]] = []
    _handler: Any = None

    @classmethod
    @contextmanager
    def muted(cls) -> Iterator[None]:
        mujoco = sys.modules["mujoco"]
        with cls._lock:
            if not cls._threads:
                cls._handler = mujoco.get_mju_user_warning()
                mujoco.set_mju_user_warning(cls._pass_on)
            cls._threads.append(threading.get_ident())
        try:
            yield
        finally:
            with cls._lock:
                cls._threads.remove(threading.get_ident())
                if not cls._threads:
                    mujoco.set_mju_user_warning(cls._handler)

    @classmethod
    def _pass_on(cls, message: str) -> None:
        if threading.get_ident() in cls._threads:
            return
        if cls._handler:
            cls._handler(message)
        else:
            print(f"WARNING: {message}", file=sys.stderr)
