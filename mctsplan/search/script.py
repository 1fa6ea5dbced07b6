"""Scripts: actions chosen before a rollout starts.

Independent random actions average out, and a controlled system hardly moves. A script holds each action for
a while, on a time scale drawn anew for every rollout.
"""

from mctsplan.model.port import ASK, GIVEN, HOLD, Port, draw_vector
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import kernel
from mctsplan.search.data import Search


@kernel
def improvise(search: Search, start: int, stop: int) -> None:
    """Fill this stretch of the script with runs of one action."""
    port = search.port
    change = search.settings.hold ** -max(port.rng.uniform(-0.25, 1.0), 0.0)
    for depth in range(start, stop):
        port.script[depth] = ASK if change >= 1 or depth == 0 or port.rng.random() < change else HOLD


@kernel
def complete_script(port: Port) -> None:
    """Where actions can be drawn blind, draw them here: a Python model's rollout then only steps."""
    if not port.blind:
        return
    size = port.dimensions
    for depth in range(port.start, port.stop):
        code, vector = port.script[depth], port.script_vectors + depth * size
        if code == HOLD and depth > 0:
            port.script[depth] = port.script[depth - 1]
            if size:
                copy(vector, vector + -size, size)
        elif code < 0 and size:
            port.script[depth] = GIVEN
            draw_vector(port, vector)
        elif code < 0:
            port.script[depth] = port.rng.integers(port.action_count)
