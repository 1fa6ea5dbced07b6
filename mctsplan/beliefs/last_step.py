"""Checking what `advance` is told against the step that an environment has really taken.

A copy of the real state, with the real random numbers, takes the step again. That copy decides only whether
to raise an error; neither the belief nor the search ever sees it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from mctsplan.adapters.global_state import GlobalState
from mctsplan.adapters.gymnasium.snapshots.private_copy import PrivateCopy
from mctsplan.adapters.gymnasium.wrapper_stack import WrapperStack
from mctsplan.adapters.python_state.digests import hash_outline
from mctsplan.adapters.python_state.edits import inventory_of
from mctsplan.adapters.python_state.generator_paths import generators_in
from mctsplan.adapters.python_state.random_streams import RandomStreams
from mctsplan.errors import ProblemError
from mctsplan.model.actions import Actions
from mctsplan.model.generators import position
from mctsplan.side_effects import no_side_effects, simulated

_OTHER_DRAWS = 64


class LastStep:
    """Keeps a snapshot from before the live environment's step, and replays the step from it."""

    def __init__(self, env: Any, actions: Actions) -> None:
        self._env, self._actions = env, actions
        self._snapshots: PrivateCopy | None = None
        self._before: Any = None
        self.terminated = False
        """Whether the step that was last replayed ended the episode."""

    def forget(self) -> None:
        self._before = None

    def note(self) -> None:
        """Take the snapshot from which the next step will be replayed."""
        if self._snapshots is None:
            stack = WrapperStack(self._env, None)
            self._shared = GlobalState(stack.reach, stack.layers, stack.name)
            self._snapshots = PrivateCopy(stack, RandomStreams(np.random.SeedSequence(0), True))
        self._snapshots.find_outside_rngs()
        self._snapshots.follow()
        self._before = self._snapshots.save(None)

    def confirms(self, action: Any, is_given: Callable[[Any], bool], legal: list[int] | None) -> bool:
        """Whether the action leads to the live state. Raise if another action or observation did.

        Return False, and do not raise, if the program has edited the environment or used its generators.
        """
        snapshots, actions = self._snapshots, self._actions
        if snapshots is None or self._before is None:
            return False
        snapshots.follow()
        live, drawn, name = hash_outline(snapshots.outline()), _positions(snapshots), snapshots.stack.name
        state = _digests(snapshots)
        with no_side_effects(name), self._shared.kept(), snapshots.isolated():
            reached, observation = self._outcome(snapshots, action)
            if reached == live and not is_given(observation):
                raise ProblemError(
                    f"After the action {action!r}, {name} shows {observation!r}, and not the observation "
                    "given. Pass the action played and what step() returned. The belief is as it was."
                )
            if reached == live:
                return True
            if actions.count:
                others = map(actions.decode, legal or range(actions.count))
                is_other = any(self._outcome(snapshots, other)[0] == live for other in others)
            else:
                has_drawn_alike = _positions(snapshots) == drawn
                is_undisturbed = has_drawn_alike and self._explains_all_changes(snapshots, state)
                is_other = is_undisturbed and not (reached and is_given(observation))
            # Try other random numbers before blaming the action: the program may have drawn some itself.
            for _ in range(_OTHER_DRAWS if is_other else 0):
                reached, observation = self._outcome(snapshots, action, reseeds=True)
                if reached and _digests(snapshots) == state and is_given(observation):
                    return False
        if is_other:
            raise ProblemError(
                f"{action!r} is not the action that {name} has just taken: it leads to another state. Give "
                "the action that was played. The belief is as it was."
            )
        return False

    def _explains_all_changes(self, snapshots: PrivateCopy, live: dict[Any, int]) -> bool:
        """Whether the live state has changed only where the step just taken has changed the copy."""
        after = _digests(snapshots)
        snapshots.restore(self._before)
        before = _digests(snapshots)
        return all(after.get(path) != before.get(path) for path in live if live[path] != before.get(path))

    @simulated
    def _outcome(self, snapshots: PrivateCopy, action: Any, reseeds: bool = False) -> tuple[int | None, Any]:
        snapshots.restore(self._before)
        for generator in _generators(snapshots) if reseeds else ():
            snapshots.streams.reseed(generator)
        try:
            own = action.copy() if isinstance(action, np.ndarray) else action
            observation, _, self.terminated, _, _ = snapshots.step(own)
        except Exception:  # an environment may refuse an action that was not the one played
            return None, None
        return hash_outline(snapshots.outline()), observation


def _digests(snapshots: PrivateCopy) -> dict[Any, int]:
    """The state without its generators."""
    return {path: entry.digest for path, entry in inventory_of(snapshots.layers).items()}


def _generators(snapshots: PrivateCopy) -> list[Any]:
    return [*generators_in(snapshots.layers).values(), *snapshots.outside_rngs]


def _positions(snapshots: PrivateCopy) -> list[bytes]:
    return list(map(position, _generators(snapshots)))
