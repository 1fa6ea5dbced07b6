"""Compiled checks of what a model's methods return. `Methods.check` leaves them out of unchecked models."""

from typing import Any

import numpy as np

from mctsplan.errors import ProblemError
from mctsplan.model.compiler.results import as_sequence
from mctsplan.model.compiler.views import as_array, moved_to

NOT_FINITE = "{}.{} gave NaN or an infinite number. Each must be finite: correct the code that computes it."
ILLEGAL = "{}.{} chose an action that is not legal. It must be one that legal_actions gives, in action_space."
NO_WIN = (
    "{}.winning_action chose an action that does not win. "
    "Return -1 unless an action ends the game at once, and wins the whole stake."
)
BAD_LIST = (
    "{}.legal_actions gave an action outside action_space. "
    "Number the actions from 0, and return how many were written."
)


def finite(name: str, method: str, inline: Any) -> Any:
    """A function that refuses a number, or a sequence with one, that is NaN or infinite."""
    message = NOT_FINITE.format(name, method)

    def require_finite(numbers: Any) -> None:
        for number in as_sequence(numbers):
            if not np.isfinite(number):
                raise ProblemError(message)

    return inline(require_finite)


def legal(name: str, method: str, is_legal: Any, inline: Any) -> Any:
    """A function that refuses an action that is not legal in the present state."""
    message = ILLEGAL.format(name, method)

    def require_legal(interface: Any, model: Any, state: Any, action: Any) -> None:
        if not (0 <= action < interface.action_count and action == int(action)):
            raise ProblemError(message)
        if not is_legal(interface, model, state, int(action)):
            raise ProblemError(message)

    return inline(require_legal)


def listed(name: str, inline: Any) -> Any:
    """A function that refuses a list of legal actions with one that does not exist."""
    message = BAD_LIST.format(name)

    def require_listed(interface: Any, count: int) -> None:
        is_wrong: Any = False
        for place in range(count):
            is_wrong |= np.uint64(interface.legal[place]) >= np.uint64(interface.action_count)
        if is_wrong:
            raise ProblemError(message)

    return inline(require_listed)


def winning(name: str, advance: Any, player: Any, inline: Any) -> Any:
    """A function that plays an action in a copy of the state, and refuses it unless it wins."""
    message = NO_WIN.format(name)

    def require_win(interface: Any, model: Any, state: Any, action: int) -> None:
        words = as_array(interface.state, interface.state_words).copy()
        reward, done = advance(model, moved_to(state, words), action, interface.env_rng)
        earned = as_sequence(reward)[player(model, state)]
        # Reading `words` last keeps it alive while the step uses it.
        if not done or earned <= 0 or earned < interface.stake < np.inf or len(words) == 0:
            raise ProblemError(message)

    return inline(require_win)
