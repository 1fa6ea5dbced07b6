"""One step of the model, for the searches that neither descend a tree nor roll out."""

import math

from mctsplan.errors import ProblemError
from mctsplan.model.interface import HALTED, invoke
from mctsplan.native.jit import inlined
from mctsplan.search.core.returns import NOT_FINITE
from mctsplan.search.data.search import Search


@inlined
def step_within_budget(search: Search) -> bool:
    """Play the model's action unless the budget has ended, and return whether it was played.

    Either way `simulation.cut` is set once the budget has ended. A step during which time ran out is valid.
    """
    model, progress, simulation = search.model, search.progress, search.simulation
    simulation.cut |= progress.steps >= progress.step_limit
    if simulation.cut:
        return False
    invoke(model, model.step)
    progress.steps += 1
    if not math.isfinite(model.rewards[0]):
        raise ProblemError(NOT_FINITE)
    simulation.cut = model.status == HALTED
    return True
