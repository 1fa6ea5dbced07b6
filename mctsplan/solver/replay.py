"""Verifying an answer by playing it again from the start."""

import math

from mctsplan.errors import ProblemError
from mctsplan.model.adapter import Adapter
from mctsplan.model.interface import GOING, TERMINATED
from mctsplan.native.random import ONLY_RNG
from mctsplan.solver.searches import BestSequence

_TOLERANCE = 1e-7
"""The tolerance for the return, as a fraction of the sum of the absolute rewards."""


def require_replayable(adapter: Adapter, answer: BestSequence) -> None:
    """Refuse an answer unless each action is legal, and they end the episode with the value claimed."""
    name, interface = adapter.traits.name, adapter.interface
    total, absolute_total, weight, played = 0.0, 0.0, 1.0, 0
    with adapter.isolated():
        adapter.rewind()
        while played < len(answer.actions) and interface.status == GOING:
            action = answer.actions[played]
            if not adapter.allows(action):
                raise ProblemError(
                    f"The best sequence plays {action} at step {played}, which {name}.legal_actions does not "
                    "give there. rollout_policy and improve must choose legal actions, and legal_actions "
                    "must depend on the state alone."
                )
            reward = weight * float(adapter.step(action)[0])
            total += reward
            absolute_total += abs(reward)
            weight *= interface.discount
            played += 1
    ends = played == len(answer.actions) and interface.status == TERMINATED
    if not (ends and math.isclose(total, answer.value, abs_tol=_TOLERANCE * absolute_total)):
        again = f"earns {total:g}" if ends else "does not end at its last action"
        raise ProblemError(
            f"The best sequence earned {answer.value:g}, but played again it {again}. {name}.step must "
            f"depend on the state and the action alone, and no other method may change the state. {ONLY_RNG}."
        )
