"""Verifies a tour against the data as given. Nothing here is shared with the model."""

import math
from collections import Counter
from collections.abc import Sequence

from mctsplan import ProblemError
from mctsplan_envs.places.instance import Places
from mctsplan_envs.places.reference import reference_distance


def check_tour(places: Places, order: Sequence[int], length: float) -> None:
    """Raise ProblemError unless `order` has every city once, and the round trip has this length."""
    visits = Counter(order)
    for city in visits.keys() - range(places.size):
        raise failed_check(f"it visits {city}, and the cities are 0 to {places.size - 1}")
    for city in range(places.size):
        if visits[city] != 1:
            raise failed_check(f"it visits city {places.label(city)!r} {visits[city]} times")
    measure = reference_distance(places)
    measured = math.fsum(measure(order[at - 1], order[at]) for at in range(len(order)))
    slack = 0.0 if places.whole else 1e-9
    if not math.isclose(measured, length, rel_tol=slack, abs_tol=slack):
        raise failed_check(f"its length is {measured:.15g}, not {length:.15g}")


def failed_check(fault: str) -> ProblemError:
    return ProblemError(
        f"The tour fails its check: {fault}. Give the actions of a whole episode; "
        "if a search found these, please report it as a bug."
    )
