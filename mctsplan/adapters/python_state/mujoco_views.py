"""The objects and arrays that give access to the memory of MuJoCo's models and data.

The copy of such a view must be the same view of the copied model or data.
"""

import copy
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, count
from types import SimpleNamespace
from typing import Any

import numpy as np

from mctsplan.adapters.python_state.introspection import module_of, walk

_MODULE = "mujoco._structs"
_IN_BOTH = ("actuator", "body", "camera", "geom", "joint", "light", "sensor", "site", "tendon")
_IN_MODEL = ("equality", "exclude", "hfield", "keyframe", "material", "mesh", "numeric", "pair", "skin")
_ACCESSORS = (*_IN_BOTH, *_IN_MODEL, "texture", "tuple")


def is_data(value: Any) -> bool:
    return "mujoco" in sys.modules and isinstance(value, sys.modules["mujoco"].MjData)


def is_model(value: Any) -> bool:
    return "mujoco" in sys.modules and isinstance(value, sys.modules["mujoco"].MjModel)


def is_struct(value: Any) -> bool:
    return module_of(type(value)) == _MODULE


def owners_in(roots: Iterable[Any]) -> list[Any]:
    """Every MjModel that `roots` lead to, then every MjData."""
    found = list(walk(roots)) if "mujoco" in sys.modules else []
    data = list(filter(is_data, found))
    models = [*filter(is_model, found), *(one.model for one in data)]
    return [*{id(model): model for model in models}.values(), *data]


def copy_of(owner: Any, copy_model: Callable[[Any], Any]) -> Any:
    """A copy of a model, or of data for the copy of their model."""
    if is_model(owner):
        return copy.copy(owner)
    mujoco, model = sys.modules["mujoco"], copy_model(owner.model)
    copied = mujoco.MjData(model)
    mujoco.mj_copyData(copied, model, owner)
    return copied


def structs_of(owner: Any) -> list[Any]:
    """The owner's views, such as `model.opt` and `data.body(1)`. MuJoCo returns the same ones each time."""
    found = list(_nested(owner))
    for name in _IN_BOTH if is_data(owner) else _ACCESSORS:
        with suppress(IndexError):
            for index in count():
                found.append(getattr(owner, name)(index))
    return found


def arrays_of(struct: Any) -> dict[str, Any]:
    return {name: part for name, part in _members(struct).items() if isinstance(part, np.ndarray)}


def lender_of(array: Any) -> Any:
    """The object at the end of an array's chain of bases. All arrays of one model or data have the same."""
    while getattr(array, "base", None) is not None:
        array = array.base
    return array


def is_lent(array: Any) -> bool:
    """Whether an array's memory is kept by native code, as MuJoCo's is."""
    return array.base is not None and type(lender_of(array)).__name__ == "PyCapsule"


def lends(owner: Any, view: Any) -> bool:
    """Whether an array, or a struct with arrays, lies in the owner's memory."""
    own = lender_of(owner.energy if is_data(owner) else owner.opt.gravity)
    arrays = [view] if isinstance(view, np.ndarray) else arrays_of(view).values()
    return any(lender_of(array) is own for array in arrays)


def same_struct(struct: Any, owner: Any, copied: Any) -> Any:
    """The view of `copied` that corresponds to `struct`, a view of `owner`; or `None`."""
    ours, theirs = ([*structs_of(one), *getattr(one, "contact", ())] for one in (owner, copied))
    return next((other for own, other in zip(ours, theirs, strict=False) if own is struct), None)


def same_view(view: Any, owner: Any, copied: Any) -> Any:
    """As `same_struct`, for an array. A view of an earlier step's contacts or constraints is not found."""
    for ours, theirs in chain([(owner, copied)], zip(_nested(owner), _nested(copied), strict=True)):
        for name, field in arrays_of(ours).items():
            if field is view:
                return getattr(theirs, name)
            if np.may_share_memory(field, view):
                other = getattr(theirs, name)
                address = view.ctypes.data - field.ctypes.data + other.ctypes.data
                interface = view.__array_interface__ | {"data": (address, not view.flags.writeable)}
                return np.asarray(SimpleNamespace(__array_interface__=interface, base=other))
    return None


def _members(struct: Any) -> dict[str, Any]:
    names = [name for name, member in vars(type(struct)).items() if isinstance(member, property)]
    return {name: getattr(struct, name) for name in names if not name.startswith("_")}


def _nested(struct: Any) -> Iterator[Any]:
    for part in _members(struct).values():
        if is_struct(part) and not is_model(part):
            yield part
            yield from _nested(part)
