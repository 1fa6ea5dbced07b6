"""Large constants, copied once and left out of snapshots and keys."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mctsplan.adapters.python_state.copying import Copier
from mctsplan.adapters.python_state.digests import table_digest
from mctsplan.adapters.python_state.introspection import Kind, kind_of, walk
from mctsplan.adapters.python_state.mujoco_views import is_lent

_LARGE = 400
"""In list entries. Hashing one takes about as long as hashing `_BYTES_AN_ENTRY` bytes of an array."""
_BYTES_AN_ENTRY = 160


def is_large_table(value: Any) -> bool:
    """Whether `value` is plain data, and enough of it to slow simulations down."""
    return (_weight(value) or 0) > _LARGE


def _weight(value: Any) -> int | None:
    weight = 0
    for part in walk([value]):
        if type(part) in (dict, list, tuple, set, frozenset):
            weight += len(part)
        elif type(part) is np.ndarray and not is_lent(part):
            weight += 4 + part.nbytes // _BYTES_AN_ENTRY
        elif kind_of(part) is Kind.OPAQUE and hasattr(part, "__array__"):
            weight += _LARGE + 1
        elif kind_of(part) is not Kind.ATOM:
            return None
    return weight


@dataclass
class Table:
    """The private copy of a table. No step seems to write to it, and `is_intact` checks that."""

    live: Any
    digest: int
    private: Any
    copier: Copier
    private_digest: int

    @classmethod
    def of(cls, live: Any, previous: "Table | None") -> "Table | None":
        """A copy of `live`, or `None` if it is no longer plain data."""
        digest = table_digest(live)
        if previous is not None and previous.live is live and previous.digest == digest:
            return previous
        if _weight(live) is None:
            return None
        copier = Copier(lambda generator: generator)
        private = copier.copy(live)
        return cls(live, digest, private, copier, table_digest(private))

    def is_intact(self) -> bool:
        return table_digest(self.private) == self.private_digest
