"""MuJoCo: a private model and data, saved by the engine's own functions."""

import copy
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from mctsplan.adapters.families.family import Engine, Family
from mctsplan.adapters.state.randomness import Streams

_STALE = ("xpos", "xipos")
"""Ant and Humanoid read these before simulating, as the previous step left them."""
_OFTEN_ALIASED = ("qpos", "qvel", "act", "ctrl", "xpos", "site_xpos", "sensordata", "xfrc_applied")


class Mujoco(Family):
    known = True
    repeats = False
    probe_steps = 1_000
    state = ()
    bookkeeping = ("mujoco_renderer",)

    def engine(self, core: Any, streams: Streams, mentioned: Collection[str]) -> Engine:
        return Physics(mentioned)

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


class Physics(Engine):
    method = "a private copy, with MuJoCo's state"

    def __init__(self, mentioned: Collection[str]) -> None:
        import mujoco

        self._mujoco = mujoco
        self._mentioned = mentioned
        self._parts = mujoco.mjtState.mjSTATE_INTEGRATION
        # The user's code may read anything that the last step left behind, contacts included.
        self._whole = bool({"data", "get_body_com"}.intersection(mentioned))
        self._model: Any = None
        self._buffer = np.empty(0, np.uint8)

    def follow(self, core: Any) -> dict[int, Any]:
        mujoco = self._mujoco
        if self._buffer.size != mujoco.mj_sizeModel(core.model):
            self._buffer = np.zeros(mujoco.mj_sizeModel(core.model), np.uint8)
        mujoco.mj_saveModel(core.model, None, self._buffer)
        rules = xxh3_64_intdigest(self._buffer.data)
        if self._model is None or rules != self.rules:
            self.rules = rules
            self._rebuild(core.model)
        for (owner, name), array in zip(self._tunable, self._tuned, strict=True):
            array[...] = getattr(core.model.opt if owner else core.model, name)
        mujoco.mj_copyData(self._data, self._model, core.data)
        self._views = [getattr(core.data, name) for name in _OFTEN_ALIASED]
        pairs = zip(self._views, _OFTEN_ALIASED, strict=True)
        stand_ins = {id(view): getattr(self._data, name) for view, name in pairs}
        if core.mujoco_renderer is not None:
            stand_ins[id(core.mujoco_renderer)] = self._renderer_like(core.mujoco_renderer)
        return stand_ins | {id(core.model): self._model, id(core.data): self._data}

    def _rebuild(self, model: Any) -> None:
        self._model = copy.copy(model)
        self._data = self._mujoco.MjData(self._model)
        self._renderer: Any = None
        self._size = self._mujoco.mj_stateSize(self._model, self._parts)
        # Parts of the model that the user's code names, and so may change in a step.
        owners = (self._model, self._model.opt) if "model" in self._mentioned else ()
        self._tunable = [
            (index, name)
            for index, owner in enumerate(owners)
            for name in dir(owner)
            if (name in self._mentioned or name.partition("_")[2] in self._mentioned)
            and isinstance(getattr(owner, name), np.ndarray)
            and getattr(owner, name).flags.writeable
        ]
        self._tuned = [getattr(owners[index], name) for index, name in self._tunable]
        self._arrays = [*self._tuned, *(getattr(self._data, name) for name in _STALE)]
        whole = self._data.nbuffer + self._data.narena if self._whole else 8 * self._size
        self.snapshot_bytes = whole + sum(array.nbytes for array in self._arrays)

    def _renderer_like(self, live: Any) -> Any:
        """For observations made of pixels. It opens nothing until it is asked to draw."""
        if self._renderer is None:
            self._renderer = copy.copy(live)
            vars(self._renderer).update(model=self._model, data=self._data, viewer=None, _viewers={})
        return self._renderer

    @contextmanager
    def isolated(self) -> Iterator[None]:
        """MuJoCo would print, and log to a file, each simulation that a wild action makes unstable."""
        handler = self._mujoco.get_mju_user_warning()
        self._mujoco.set_mju_user_warning(lambda message: None)
        try:
            yield
        finally:
            self._mujoco.set_mju_user_warning(handler)

    def _state(self) -> Any:
        state = np.empty(self._size)
        self._mujoco.mj_getState(self._model, self._data, state, self._parts)
        return state

    def save(self) -> Any:
        state = copy.copy(self._data) if self._whole else self._state()
        return state, [array.copy() for array in self._arrays]

    def restore(self, saved: Any) -> None:
        state, arrays = saved
        if self._whole:
            self._mujoco.mj_copyData(self._data, self._model, state)
        else:
            self._mujoco.mj_setState(self._model, self._data, state, self._parts)
        for array, contents in zip(self._arrays, arrays, strict=True):
            array[...] = contents

    def outline(self) -> Any:
        return [self._state().tobytes(), *(array.tobytes() for array in self._tuned)]
