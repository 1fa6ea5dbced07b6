"""Scripts: actions chosen before a rollout starts.

Independent random actions average out, and a controlled system hardly moves. A script holds each action for
a while, on a time scale drawn anew for every rollout.
"""

from mctsplan.model.interface import ASK, GIVEN, HOLD, ModelInterface, draw_vector
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import kernel
from mctsplan.search.data.core import NONE
from mctsplan.search.data.search import Search

_RHYTHMIC_SHARE = 0.6


@kernel
def draw_script(search: Search, start: int, stop: int) -> None:
    """Fill this stretch of the script with runs of one action."""
    model, rng, hold = search.model, search.model.rng, search.settings.hold
    if search.settings.habit != NONE:
        for depth in range(start, stop):
            model.script[depth] = search.settings.habit
        return
    if hold > 1 and rng.random() < _RHYTHMIC_SHARE:
        alternate(model, start, stop, hold ** rng.random() + rng.random())
        return
    change = hold ** -max(rng.uniform(-0.25, 1.0), 0.0)
    for depth in range(start, stop):
        model.script[depth] = ASK if change >= 1 or depth == 0 or rng.random() < change else HOLD


@kernel
def alternate(model: ModelInterface, start: int, stop: int, beat: float) -> None:
    """Two actions in turn, `beat` steps each: what pumps a swing, or drives a gait."""
    phase = model.rng.random()
    run, began, began_before = -1, start, start
    for depth in range(start, stop):
        if int((depth - start) / beat + phase) == run:
            model.script[depth] = HOLD
        else:
            run += 1
            model.script[depth] = ASK if run < 2 else ASK - (depth - began_before)
            began, began_before = depth, began


@kernel
def complete_script(model: ModelInterface) -> None:
    """Draw the actions here if that needs no state, so that a Python model's rollout only steps."""
    if not model.blind:
        return
    size = model.dimensions
    for depth in range(model.start, model.stop):
        code, vector = model.script[depth], model.script_vectors + depth * size
        if code < ASK:
            model.script[depth] = model.script[depth + code - ASK]
            if size:
                copy(vector, vector + (code - ASK) * size, size)
        elif code == ASK and size:
            model.script[depth] = GIVEN
            draw_vector(model, vector)
        elif code == ASK:
            model.script[depth] = model.rng.integers(model.action_count)
