"""Whether a model's methods leave the model itself as it was."""

from typing import Any

import cloudpickle

from mctsplan.check.states import Prints, fingerprint, first_difference, parts_of

_LARGE_BYTES = 10_000


class AttributeWatch:
    """Large tables take long to read, so they are compared only across episodes 1, 2, 4, 8 and so on."""

    def __init__(self, model: Any) -> None:
        self._model, self._episode = model, 0
        self._large: set[str] = set()

    def begin(self) -> None:
        """Call this after `initial_state`, which may set the model up for its episode."""
        self._episode += 1
        self._thorough = self._episode.bit_count() == 1
        if self._thorough:
            self._large = {path for path, part in parts_of(self._model, "self").items() if _is_large(part)}
            self._large_prints = self._prints(large=True)
        self._small_prints = self._prints(large=False)

    def changed(self) -> str | None:
        return first_difference(self._small_prints, self._prints(large=False))

    def changed_in_episode(self) -> str | None:
        return first_difference(self._large_prints, self._prints(large=True)) if self._thorough else None

    def _prints(self, large: bool) -> Prints:
        parts = parts_of(self._model, "self") if getattr(self._model, "__dict__", None) else {}
        return {path: fingerprint(part) for path, part in parts.items() if (path in self._large) == large}


def _is_large(part: Any) -> bool:
    return len(cloudpickle.dumps(part)) > _LARGE_BYTES
