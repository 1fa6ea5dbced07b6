"""All the futures of one problem, drawn anew together at the start of each simulation."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from mctsplan.adapters.futures.cells import codes_of, is_scalar
from mctsplan.adapters.futures.conditioning import Conditioner, Continuation, Matrix
from mctsplan.adapters.futures.fields import put, read
from mctsplan.adapters.futures.kinds import Draw, Future, Series, UnfitError
from mctsplan.adapters.state.digests import Outline
from mctsplan.adapters.state.generator_paths import Path, follow_path

_FEWEST_STRAYS = 4


@dataclass
class Held:
    """What is known of the futures in one state."""

    parts: list[Any]
    context: Matrix
    continuation: Continuation | None = None


class Futures:
    def __init__(self, futures: list[Future], context: dict[Path, Matrix]) -> None:
        """`context` holds the other fields that a reset draws and shows, with their codes in each donor."""
        self.futures, self._context = futures, {path: codes.shape[1] for path, codes in context.items()}
        self._series = [one for one in futures if isinstance(one, Series) and one.lines]
        lines = [line for series in self._series for line in series.lines]
        count = len(lines[0].codes) if lines else 0
        self._conditioner = Conditioner(
            lines, np.hstack([np.zeros((count, 0)), *context.values()][: None if lines else 1])
        )
        self.are_independent = self._conditioner.are_independent()
        for series in self._series:
            series.is_independent = self.are_independent and all(
                line.is_stationary() for line in series.lines
            )

    def hold(self, roots: list[Any]) -> Held:
        context = [
            np.resize(codes_of(read(roots, path)), size)
            for path, size in ({} if self.are_independent else self._context).items()
        ]
        return Held([future.hold(roots) for future in self.futures], np.concatenate([np.zeros(0), *context]))

    def require_familiar(self, held: Held) -> None:
        """Refuse a series whose revealed part is not of the kind that private resets draw."""
        for future, part in zip(self.futures, held.parts, strict=True):
            if part and isinstance(future, Series) and future.is_independent:
                for line, place in zip(future.lines, future.drawn, strict=True):
                    seen = codes_of(part.table[: part.known[place], place])
                    strays = ((seen < line.values[0]) | (seen > line.values[-1])).sum()
                    if line.is_numeric and strays >= max(_FEWEST_STRAYS, len(seen) / 2):
                        raise UnfitError(future.path, "a reset without options draws quite other values")

    def _continuation(self, held: Held) -> Continuation:
        if held.continuation is None:
            parts = {id(future): part for future, part in zip(self.futures, held.parts, strict=True)}
            pasts = [past for series in self._series for past in series.past(parts[id(series)])]
            held.continuation = self._conditioner.continuation(pasts, held.context)
        return held.continuation

    def redraw(self, roots: list[Any], held: Held, rng: np.random.Generator) -> None:
        place = rng.random()
        if self.are_independent:
            draw = Draw(rng, place, int(place * self._conditioner.count), {})
        else:
            draw = Draw(rng, place, *self._continuation(held).pick(place))
        for future, part in zip(self.futures, held.parts, strict=True):
            future.redraw(roots, part, draw)

    @contextmanager
    def concealed(self, roots: list[Any]) -> Iterator[dict[int, Any]]:
        """Keep the futures out of a key. It gives what stands for their holders, by id."""
        labels, scalars = {}, []
        for future in self.futures:
            value, revealed = follow_path(roots, future.path), Outline().of(future.revealed(roots))
            if not is_scalar(value):
                labels[id(value)] = revealed
            elif value is not None:
                scalars.append((future.path, value, repr(revealed)))
        for path, _, label in scalars:
            put(roots, path, label)
        try:
            yield labels
        finally:
            for path, value, _ in scalars:
                put(roots, path, value)
