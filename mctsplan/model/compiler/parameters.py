"""What a compiled model's code reads from `self`."""

from typing import Any

import numpy as np
import xxhash

from mctsplan.model.compiler.packing import Packed, is_numeric_array, number_type, pack
from mctsplan.model.compiler.sources import Sources

_NUMBERS = int, float, bool


class Parameters:
    """A model's attributes, packed for compiled code. They are packed again only when one has changed."""

    packed: Packed
    digest: int

    def __init__(self, model: Any, sources: Sources) -> None:
        self._model, self._names = model, sorted(name for name in sources.attributes if hasattr(model, name))
        self._digests: list[Any] | None = None

    def refresh(self) -> bool:
        """Pack them again if they have changed, and return whether they have."""
        values = [getattr(self._model, name) for name in self._names]
        digests = [(type(value), value) if type(value) in _NUMBERS else _digest_of(value) for value in values]
        if digests == self._digests:
            return False
        held = {name: _plain(value) for name, value in zip(self._names, values, strict=True)}
        # Others are left out. If the code does read one, numba reports it as an unknown attribute.
        held = {name: value for name, value in held.items() if number_type(value) or is_numeric_array(value)}
        self.packed, self._digests = pack(held, "self"), digests
        self.digest = xxhash.xxh3_64_intdigest(repr(digests).encode())
        return True


def _digest_of(value: Any) -> Any:
    value = _plain(value)
    if is_numeric_array(value):
        return value.dtype.str, value.shape, xxhash.xxh3_64_intdigest(value.ravel().view(np.uint8))
    return (type(value), value) if number_type(value) else None


def _plain(value: Any) -> Any:
    if not isinstance(value, tuple | list):
        return value
    try:
        return np.array(value)
    except ValueError:  # ragged
        return value
