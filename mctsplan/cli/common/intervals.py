"""The 95% interval for a mean."""

import math
from collections.abc import Collection, Sequence

NORMAL_QUANTILE = 1.959964

_T_QUANTILES = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228)


def margin_of_error(groups: Collection[Sequence[float]]) -> float:
    """Half the width of Student's interval for the mean of all values. Infinite below two groups.

    The groups are independent, but the values within one need not be (the cluster-robust standard error).
    """
    if len(groups) < 2:
        return math.inf
    count, freedom = sum(map(len, groups)), len(groups) - 1
    mean = sum(map(sum, groups)) / count
    squares = sum(sum(value - mean for value in group) ** 2 for group in groups)
    return _t_quantile(freedom) * math.sqrt(squares * len(groups) / freedom) / count


def _t_quantile(freedom: int) -> float:
    """Student's quantile, from the table or else by the Cornish-Fisher expansion about the normal one."""
    if freedom <= len(_T_QUANTILES):
        return _T_QUANTILES[freedom - 1]
    z = NORMAL_QUANTILE
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
