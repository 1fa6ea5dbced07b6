"""Evidence that an off-policy model was trained without `VecNormalize`.

Such a model keeps the observation that it saw last, and one raw observation. Under `VecNormalize` the first
is the standard scores of the second; without, it is the raw observation one step later. Each sign below is a
coincidence that standard scores would show less than once in a thousand times. Where there is none,
the question is open.
"""

from typing import Any

import numpy as np
from gymnasium import spaces

from mctsplan.adapters.sb3.layers import Array

_CLIP = 10
"""Standard scores are clipped here by default, and are seldom as large anyway."""
_ROUNDING = 2.0**-22
"""Of a few operations in single precision."""
_TIME_STEPS = np.outer([1, 2, 5], [1e-3, 1e-2, 1e-1, 1]).ravel()
_MOST_PARTS = 16
"""Among more, pairs would meet a test by chance."""


def is_raw(seen: Any, earlier: Any, space: spaces.Box) -> bool:
    """Both are batches, with a row for each environment."""
    if seen.dtype != np.float32 or np.array_equal(seen, earlier):
        return True
    if earlier.dtype != np.float32 or (_is_within(earlier, space) and not _is_within(seen, space)):
        return False
    rows = zip(*(batch.reshape(len(batch), -1).astype(np.float64) for batch in (seen, earlier)), strict=True)
    signs = (_has_exact_values, _has_small_values, _has_angle, _has_integral)
    return any(sign(after, before) for after, before in rows for sign in signs)


def _is_within(batch: Array, space: spaces.Box) -> bool:
    return bool(((space.low <= batch) & (batch <= space.high)).all())


def _has_exact_values(after: Array, before: Array) -> bool:
    """A part that has stayed as it was, is beyond any score, or is whole without being a clipped score."""
    sizes, is_whole = abs(after), after == after.round()
    stays, counts = after == before, is_whole & ((sizes < sizes.max()) | is_whole.all())
    return bool(((stays | counts | (sizes > _CLIP)) & (sizes > 0)).any())


def _has_small_values(after: Array, before: Array) -> bool:
    """Several parts, all near zero as after a reset, or all nearly unchanged."""
    for gaps in (after, after - before):
        if (count := int(np.count_nonzero(gaps))) and abs(gaps).max() <= 1e-5 ** (1 / min(count, 4)):
            return True
    return False


def _has_angle(after: Array, before: Array) -> bool:
    """Two neighbours that are a cosine and a sine in both."""
    squares = np.stack([after, before]) ** 2
    return bool((abs(squares[:, 1:] + squares[:, :-1] - 1) <= _ROUNDING).all(axis=0).any())


def _has_integral(after: Array, before: Array) -> bool:
    """A part that has moved by another part, its speed, times a round time step."""
    after, before = after[:_MOST_PARTS], before[:_MOST_PARTS]
    moves, errors = after - before, _ROUNDING * np.maximum(abs(after), abs(before))
    rates = np.concatenate([before, after])
    gaps = abs(moves[:, None, None] - rates[None, :, None] * _TIME_STEPS)  # [part, speed, time step]
    is_other = np.tile(~np.eye(len(after), dtype=bool), 2)[:, :, None]
    is_telling = (abs(moves) > 1e3 * errors)[:, None, None]
    return bool((is_other & is_telling & (gaps <= errors[:, None, None])).any())
