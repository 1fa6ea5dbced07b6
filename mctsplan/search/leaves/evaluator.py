"""Calling the user's evaluator: stacking what it is shown, and checking what it returns."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mctsplan.errors import ProblemError, SettingError
from mctsplan.model.adapter import Traits
from mctsplan.model.encoders import ObservationEncoder
from mctsplan.search.data.guided import Batch

_USAGE = "Return (priors, values) for the batch; either may be None."


class Evaluator:
    """The arrays of a batch of at most `room` leaves. `rival` names another way to value them."""

    def __init__(
        self,
        function: Callable[[Any], Any],
        traits: Traits,
        encoders: list[ObservationEncoder],
        room: int,
        rival: str | None,
    ) -> None:
        self.function, self.room, self.batch = function, room, Batch()
        self._traits, self._rival = traits, rival
        self._seen: list[Any] = []
        forms = {encoder.form for encoder in encoders}
        self.form = forms.pop() if len(forms) == 1 else None
        """The shape and type of an observation, where compiled code writes them."""
        self._observations = np.zeros((room, *self.form[0]), self.form[1]) if self.form else np.zeros(room)
        actions = traits.actions
        self._priors = np.zeros((room, actions.count or 2 * len(actions.low)))
        self._values = np.zeros(room * traits.players)
        self._short_cuts: dict[int, tuple[Any, ...]] = {}
        self._gives: tuple[bool, bool] | None = None
        self._callbacks = self._evaluate, self._complain  # the ids must stay those of live objects

        batch = self.batch
        batch.evaluate, batch.complain = map(id, self._callbacks)
        batch.observations, batch.row_bytes = self._observations.ctypes.data, self._observations.strides[0]
        batch.point("priors", self._priors)
        batch.point("values", self._values)
        batch.signed = 0 if actions.count else len(actions.low)

    def watcher(self, encoder: ObservationEncoder) -> Callable[[], None]:
        """What adds an observation to the batch, where compiled code does not."""
        return partial(lambda seen: seen.append(encoder.look()), self._seen)

    def clear(self) -> None:
        self.batch.count = 0
        self._seen.clear()

    def _evaluate(self) -> None:
        """It may run for every simulation, so an answer like an earlier one takes a short cut."""
        count = self.batch.count
        copy_seen, prior_rows, value_rows, forms = self._short_cuts.get(count) or self._long_way(count)
        answer = self.function(copy_seen())
        try:
            priors, values = answer
            is_like = (
                type(priors),
                priors.shape,
                priors.dtype,
                type(values),
                values.shape,
                values.dtype,
            ) == forms
        except (AttributeError, TypeError, ValueError):
            is_like = False
        if is_like:
            prior_rows[...] = priors
            value_rows[...] = values
        else:
            self._take(answer, count)

    def _long_way(self, count: int) -> tuple[Any, ...]:
        return self._observations[:count].copy if self.form else self._stack_seen, None, None, None

    def _stack_seen(self) -> Any:
        stacked = _stacked(self._seen)
        self._seen.clear()
        return stacked

    def _take(self, answer: Any, count: int) -> None:
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise ProblemError(f"The evaluator returned {_describe(answer)}. {_USAGE}")
        (priors, values), batch = answer, self.batch
        gives = priors is not None, values is not None
        if gives != (self._gives or gives):
            raise ProblemError(
                "The evaluator returned None for its priors or its values in one call, and not in another. "
                "Return the same parts every time."
            )
        if values is not None and self._rival:
            raise SettingError(
                f"The evaluator gives values, so {self._rival} would have no effect. "
                "Leave that out, return None in place of the values, or use both with the option mix=0.5."
            )
        before = batch.value_width
        batch.prior_width = 0 if priors is None else self._take_priors(priors, count)
        batch.value_width = 0 if values is None else self._take_values(values, count)
        self._gives = gives
        if batch.value_width != before:
            self._short_cuts.clear()
        if type(priors) is type(values) is np.ndarray:
            rows = self._values[: count * batch.value_width].reshape(np.shape(values))
            forms = np.ndarray, priors.shape, priors.dtype, np.ndarray, values.shape, values.dtype
            self._short_cuts[count] = self._long_way(count)[0], self._priors[:count], rows, forms

    def _take_priors(self, priors: Any, count: int) -> int:
        actions, rows = self._traits.actions, self._priors[:count]
        if actions.count:
            numbers = _numbers(priors, "priors")
            if numbers.shape != rows.shape:
                raise _misshapen("priors", numbers, count, f"{rows.shape}: a probability for each action")
            rows[...] = numbers
            return actions.count
        size = len(actions.low)
        if not isinstance(priors, tuple | list) or len(priors) != 2:
            raise ProblemError(
                f"The evaluator's priors are {_describe(priors)}, and the actions of {self._traits.name} are "
                f"sampled from {actions.space}. Give the tuple (means, deviations) as the priors."
            )
        for start, name, part in zip((0, size), ("means", "deviations"), priors, strict=True):
            numbers = _numbers(part, name)
            if numbers.shape[:1] != (count,) or numbers.size != count * size:
                raise _misshapen(
                    name, numbers, count, f"{(count, size)}: a number for each part of an action"
                )
            rows[:, start : start + size] = numbers.reshape(count, size)
        return 2 * size

    def _take_values(self, values: Any, count: int) -> int:
        numbers, players = _numbers(values, "values"), self._traits.players
        shapes = [(count, players), *([(count,), (count, 1)] if players <= 2 else [])]
        if numbers.shape not in shapes:
            by_mover, by_player = f"({count},)", f"{shapes[0]}: a value for each player"
            rule = (
                by_mover
                if players == 1
                else f"{by_mover} for the player to move, or " * (players == 2) + by_player
            )
            raise _misshapen("values", numbers, count, rule)
        self._values[: numbers.size] = numbers.ravel()
        return numbers.size // count

    def _complain(self) -> None:
        batch = self.batch
        priors = self._priors[: batch.count, : batch.prior_width]
        values = self._values[: batch.count * batch.value_width].reshape(
            batch.count, -1 if batch.value_width else 0
        )
        for name, numbers in (("priors", priors), ("values", values)):
            for row, place in np.argwhere(~np.isfinite(numbers)):
                raise ProblemError(
                    f"The evaluator's {name} hold {numbers[row, place]} for observation {row} of "
                    f"{batch.count}. Each must be a finite number: check the network's weights and inputs."
                )
        remedy = "Deviations cannot be." if batch.signed else "Give probabilities: apply a softmax to logits."
        raise ProblemError(
            f"The evaluator's priors hold {priors[:, batch.signed :].min():g}, below 0. {remedy}"
        )


def _stacked(items: list[Any]) -> Any:
    """As a vector environment stacks observations. What is not numbers stays a list."""
    first = items[0]
    if isinstance(first, Mapping):
        return {name: _stacked([item[name] for item in items]) for name in first}
    if type(first) is tuple and all(len(item) == len(first) for item in items):
        return tuple(_stacked(list(part)) for part in zip(*items, strict=True))
    if not isinstance(first, np.ndarray | np.generic | int | float | list):
        return list(items)
    try:
        return np.array(items)
    except ValueError:  # of different sizes
        return list(items)


def _numbers(given: Any, name: str) -> NDArray[np.float64]:
    if hasattr(given, "detach"):  # PyTorch's may have a gradient, another device, or a type that NumPy lacks
        given = given.detach().cpu().double()
    try:
        numbers = np.asarray(given)
        if numbers.dtype.kind not in "OSUc":
            return numbers.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        pass
    raise ProblemError(f"The evaluator's {name} are {_describe(given)}. Give an array of numbers.")


def _misshapen(name: str, numbers: NDArray[Any], count: int, rule: str) -> ProblemError:
    return ProblemError(
        f"The evaluator's {name} have the shape {numbers.shape}, for a batch of {count}. Give {rule}."
    )


def _describe(value: Any) -> str:
    if hasattr(value, "shape") and math.prod(value.shape) > 1:
        return f"an array of shape {tuple(value.shape)}"
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:60]}…"
