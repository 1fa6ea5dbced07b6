"""A mask that the caller gives for one decision, beside any that the search reads for itself."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from mctsplan.adapters.gymnasium.masks.reader import MaskReader
from mctsplan.errors import ProblemError
from mctsplan.model.adapter import Adapter
from mctsplan.result import SearchResult


class RootMask:
    """Restricts the root's actions to those that `predict` was told are allowed."""

    def __init__(self, mask: Any, adapter: Adapter) -> None:
        self._mask, self._adapter, self._actions = mask, adapter, adapter.traits.actions
        self._reader = MaskReader(self._actions, adapter.traits.name)
        self._reader.check(mask)
        self._allowed: list[int] = []
        self.narrows = False
        """Whether it forbids a listed action that the search would try."""
        if self._actions.count:
            with adapter.isolated():
                legal = adapter.root_actions()
            self._allowed = np.intersect1d(legal, self._reader.checked_legal(mask)).tolist()
            self.narrows = len(self._allowed) < len(legal)
            if not self._allowed:
                raise ProblemError(
                    f"action_masks allows none of the legal actions of {adapter.traits.name}. "
                    "Give the mask of the present state."
                )

    @contextmanager
    def applied(self, forget: Callable[[], None]) -> Iterator[None]:
        """The search starts a new tree, whose root has the allowed actions alone, and does not keep it."""
        forget()
        self._adapter.provide("root_legal", np.array(self._allowed, np.int64))
        self._adapter.interface.root_legal_count = len(self._allowed)
        try:
            yield
        finally:
            self._adapter.interface.root_legal_count = 0
            forget()

    def best_of(self, result: SearchResult) -> Any:
        """The search's action, or the best allowed one if the mask could not be applied to the search."""
        if not self._actions.count:
            return self._reader.nearest(self._mask, result.action)
        if self._actions.encode(result.action) in self._allowed:
            return result.action
        values = np.nan_to_num(result.q_values, nan=-np.inf)
        by_code = dict(zip(map(self._actions.encode, result.actions), values, strict=True))
        return self._actions.decode(max(self._allowed, key=lambda code: by_code.get(code, -np.inf)))
