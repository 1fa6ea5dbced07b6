"""The compiled code that deals, observes and perturbs a model whose state is hidden."""

import math
from typing import Any

from mctsplan.errors import ProblemError
from mctsplan.model.compiler.methods import Methods, unused
from mctsplan.model.compiler.results import store
from mctsplan.model.compiler.views import as_array
from mctsplan.model.interface import ModelInterface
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

    def deal(interface: ModelInterface) -> None:
        words = interface.state_words
        if interface.particle_count:
            copy(
                interface.state,
                interface.particles
                + (interface.first_particle + interface.sample_number) % interface.particle_count * words,
                words,
            )
        else:
            model, state = views(interface)
            interface.sample_rng._state = mix(interface.future + interface.sample_number)
            resample(model, state, interface.sample_rng)
        interface.sample_number += 1

    def observe(interface: ModelInterface) -> None:
        model, state = views(interface)
        store(interface.observation, see(model, state, interface.viewer), interface.observation_size)

    def judge(interface: ModelInterface) -> None:
        model, state = views(interface)
        interface.likelihood = density(model, state, seen(interface))  # type: ignore[misc]
        if not 0 <= interface.likelihood < math.inf:
            raise ProblemError(BAD_LIKELIHOOD)

    def perturb(interface: ModelInterface) -> None:
        model, state = views(interface)
        change(model, state, interface.rng)  # type: ignore[misc]

    judges, perturbs = density is not None, change is not None
    functions = deal, observe, judge if judges else unused, perturb if perturbs else unused
    first, second, third, fourth = map(jit, functions)

    def fill(interface: ModelInterface) -> None:
        interface.determinise = address_of(first, interface)
        interface.observe = address_of(second, interface)
        interface.find_likelihood = address_of(third, interface) if judges else 0
        interface.perturb = address_of(fourth, interface) if perturbs else 0

    fill.__qualname__ += f"{listed:d}{tag}"
    return fill


def _as_number(interface: ModelInterface) -> int:
    return int(interface.observation[0])


def _as_vector(interface: ModelInterface) -> Any:
    return as_array(interface.observation, interface.observation_size)
