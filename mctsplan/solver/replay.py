"""Playing an answer once more from the start, before it is believed."""

import math

from mctsplan.errors import ProblemError
from mctsplan.model.binding import Binding
from mctsplan.model.port import GOING, TERMINATED
from mctsplan.native.random import ONLY_RNG
from mctsplan.solver.searches import Standing

_ROUNDING = 1e-7
"""Of the sum of the rewards' sizes."""


def require_replayable(binding: Binding, answer: Standing) -> None:
    """Refuse an answer unless each action is legal, and they end the episode with the value claimed."""
    name, port = binding.traits.name, binding.port
    total, size, weight, played = 0.0, 0.0, 1.0, 0
    with binding.isolated():
        binding.rewind()
        while played < len(answer.actions) and port.status == GOING:
            action = answer.actions[played]
            if not binding.allows(action):
                raise ProblemError(
                    f"The best sequence plays {action} at step {played}, which {name}.legal_actions does not "
                    "give there. rollout_policy and improve must choose legal actions, and legal_actions "
                    "must depend on the state alone."
                )
            reward = weight * float(binding.step(action)[0])
            total, size, weight, played = (
                total + reward,
                size + abs(reward),
                weight * port.discount,
                played + 1,
            )
    ends = played == len(answer.actions) and port.status == TERMINATED
    if not (ends and math.isclose(total, answer.value, abs_tol=_ROUNDING * size)):
        again = f"earns {total:g}" if ends else "does not end at its last action"
        raise ProblemError(
            f"The best sequence earned {answer.value:g}, but played again it {again}. {name}.step must "
            f"depend on the state and the action alone, and no other method may change the state. {ONLY_RNG}."
        )
