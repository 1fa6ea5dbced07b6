"""An array that grows in place."""

import ctypes
import mmap
import sys
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

_HUGE_PAGE = 2 << 20
_LARGE = 4 << 20
"""A smaller array comes from the heap, whose pages are often in use already. A huge page is always new."""


class GrowingArray:
    """NumPy zeroes what it adds a small page at a time, which stalls a search for a millisecond a megabyte.

    So on Linux a large array is mapped in huge pages, and pays for each only when it is first written.
    """

    def __init__(self, kind: Any, width: int) -> None:
        self.rows: NDArray[Any] = np.empty((0, width), kind)
        """Neither it nor a view of it is valid after `resize`."""
        self._map: mmap.mmap | None = None

    def resize(self, count: int, used: int) -> None:
        """Hold `count` rows, and keep the first `used`."""
        old, shape = self.rows, (count, self.rows.shape[1])
        size = count * shape[1] * old.itemsize
        if self._map is None and size < _LARGE:
            self.rows = np.empty(shape, old.dtype)
            self.rows.view(np.uint8)[:used] = old.view(np.uint8)[:used]
            return
        if sys.platform != "linux":
            old.resize(shape, refcheck=False)  # in place: a copy would double the peak
            return
        pages = size + -size % _HUGE_PAGE
        if self._map is None:
            self._map = mmap.mmap(-1, pages, mmap.MAP_PRIVATE)
            with suppress(OSError):  # the kernel has none
                self._map.madvise(mmap.MADV_HUGEPAGE)
            self._map.write(old.view(np.uint8)[:used].data)
        elif pages != len(self._map):
            self._map.resize(pages)
        # By its address, since a map whose buffer is lent out cannot be resized.
        address = ctypes.addressof(ctypes.c_char.from_buffer(self._map))
        memory: Any = (ctypes.c_char * pages).from_address(address)
        memory.owner = self._map
        self.rows = np.ndarray(shape, old.dtype, memory)
