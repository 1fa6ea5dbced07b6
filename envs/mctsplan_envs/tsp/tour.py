"""The answer to a travelling salesman problem."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from mctsplan_envs.common.remarks import Answer, remark_lines, titled
from mctsplan_envs.common.wording import counted
from mctsplan_envs.places.chart import plot_map
from mctsplan_envs.places.instance import Places

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SHOWN = 40


@dataclass(frozen=True)
class Tour(Answer):
    """A round trip that the checker has passed."""

    objective: int | float
    """Its length."""
    order: tuple[int, ...] = field(repr=False)
    """Every city once, as positions from 0. It begins with 0, or with a spreadsheet's depot."""
    _legs: tuple[float, ...] = field(repr=False)
    """From each city of `order` to the next."""
    _places: Places = field(repr=False, compare=False)

    def as_dict(self) -> dict[str, Any]:
        """Ready for JSON, with the cities' names if they have any."""
        tour = [self._places.label(city) for city in self.order]
        return {"objective": self.objective, "tour": tour, **self._remarks()}

    def table(self) -> tuple[tuple[str, ...], list[tuple[Any, ...]]]:
        """A header, and a row a visit, with the distance from the one before. The return comes last."""
        places, legs = self._places, (0.0, *self._legs)
        visits = zip((*self.order, self.order[0]), legs, accumulate(legs), strict=True)
        return ("visit", "city", "distance", "total"), [
            (visit, places.label(city), places.tidy(leg), places.tidy(total))
            for visit, (city, leg, total) in enumerate(visits)
        ]

    def plot(self, ax: Axes | None = None) -> Axes:
        """The tour on a map."""
        path = (*self.order, self.order[0])
        return plot_map(self._places, [path], home=path[0], title=titled(self, self._headline()), ax=ax)

    def __str__(self) -> str:
        stops = [str(self._places.label(city)) for city in (*self.order, self.order[0])]
        if len(stops) > _MOST_SHOWN:
            stops[_MOST_SHOWN - 10 : -5] = [f"({len(stops) - _MOST_SHOWN + 5:,} more)"]
        return "\n".join([self._headline(), *remark_lines(self), " → ".join(stops)])

    def _headline(self) -> str:
        cities = counted(len(self.order), "city", "cities")
        return f"tour of {cities}, length {self._places.describe_length(self.objective)}"


def make_tour(places: Places, order: Sequence[int], legs: Sequence[float]) -> Tour:
    return Tour(places.tidy(math.fsum(legs)), tuple(order), tuple(legs), places)
