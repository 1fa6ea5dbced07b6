"""The compiled code that deals, observes and perturbs a model whose state is hidden."""

import math
from typing import Any

from mctsplan.errors import ProblemError
from mctsplan.model.methods import Methods, unused
from mctsplan.model.port import Port
from mctsplan.model.returned import store
from mctsplan.model.views import as_array
from mctsplan.native.bits import mix
from mctsplan.native.intrinsics import address_of, copy

BAD_LIKELIHOOD = "The model's likelihood() was not a finite number of 0 or more. Give a density."


def build_for_hidden(methods: Methods, listed: bool) -> Any:
    tag, _, own, views, jit, inline, *_ = methods
    look, density, change = own["observe"], own.get("likelihood"), own.get("perturb")
    by_player = look.py_func.__code__.co_argcount == 3
    see = look if by_player else inline(lambda model, state, player: look(model, state))
    resample = own.get("resample") or inline(lambda model, state, rng: None)
    seen = inline(_as_number if listed else _as_vector)

    def deal(port: Port) -> None:
        words = port.state_words
        if port.particle_count:
            copy(port.state, port.particles + (port.cut + port.deals) % port.particle_count * words, words)
        else:
            model, state = views(port)
            port.dealer._state = mix(port.future + port.deals)
            resample(model, state, port.dealer)
        port.deals += 1

    def observe(port: Port) -> None:
        model, state = views(port)
        store(port.percept, see(model, state, port.viewer), port.percept_size)

    def judge(port: Port) -> None:
        model, state = views(port)
        port.likelihood = density(model, state, seen(port))  # type: ignore[misc]
        if not 0 <= port.likelihood < math.inf:
            raise ProblemError(BAD_LIKELIHOOD)

    def perturb(port: Port) -> None:
        model, state = views(port)
        change(model, state, port.rng)  # type: ignore[misc]

    judges, perturbs = density is not None, change is not None
    functions = deal, observe, judge if judges else unused, perturb if perturbs else unused
    first, second, third, fourth = map(jit, functions)

    def fill(port: Port) -> None:
        port.deal = address_of(first, port)
        port.observe = address_of(second, port)
        port.judge = address_of(third, port) if judges else 0
        port.perturb = address_of(fourth, port) if perturbs else 0

    fill.__qualname__ += f"{listed:d}{tag}"
    return fill


def _as_number(port: Port) -> int:
    return int(port.percept[0])


def _as_vector(port: Port) -> Any:
    return as_array(port.percept, port.percept_size)
