import numpy as np

from mctsplan.search.core.growing_array import GrowingArray


def test_a_column_keeps_its_rows_as_it_grows_from_small_to_large():
    column, expected = GrowingArray(np.int64, 3), np.arange(3_000_000).reshape(-1, 3)
    filled = 0
    for count in (10, 1_000, 180_000, 180_001, 400_000, 1_000_000):
        column.resize(count, filled)
        column.rows[filled:], filled = expected[filled:count], count
        assert np.array_equal(column.rows, expected[:count])
