"""The parts of a `Program`. Each gives functions by the interface's field; None if a method is missing."""

import math
from typing import Any

import numba
import numpy as np

from mctsplan.errors import ProblemError
from mctsplan.model.compiler import result_checks
from mctsplan.model.compiler.action_choice import BAD_ACTION, for_lists, for_vectors
from mctsplan.model.compiler.methods import Methods
from mctsplan.model.compiler.results import accumulate, store
from mctsplan.model.compiler.views import as_array, return_numbers, take_numbers
from mctsplan.model.definition import GAME_METHODS
from mctsplan.model.interface import GOING, TERMINATED, ModelInterface
from mctsplan.native.bits import mix
from mctsplan.native.intrinsics import copy, on_stack, pointer_to

BAD_PLAYER = "The model's player() is not from 0 to players − 1. mctsplan.check_model(model) shows where."
BAD_PRIOR = "The model's prior() was NaN, infinite or not one number. Give each action a finite log-weight."
BAD_LIKELIHOOD = "The model's likelihood() was not a finite number of 0 or more. Give a density."
TOO_LONG = "The model's improve() gave more actions than a simulation may have. Raise depth, or shorten them."
WRONG_SIZE = "The model's observe() gave arrays of different sizes. Give each observation the same shape."
NOT_WHOLE = (
    "The model's observe() gave whole numbers at first, and now one that their type cannot hold. "
    "State the type: np.array([...], np.float32)."
)


def basics(methods: Methods) -> dict[str, Any]:
    """What any search may call."""
    own, views, inline = methods.own, methods.views, methods.inline
    advance, player = _step_and_player(methods)
    value = own.get("leaf_value") or inline(lambda model, state: 0.0)
    prior = own.get("prior") or inline(lambda model, state, action: 0.0)
    code = own.get("action_code") or inline(lambda model, state, action: 0)
    key, bound, continuation = _optional(methods, "key", "bound", "continuation")
    prepare, action_of, _, choose, is_legal = (for_vectors if methods.vectors else for_lists)(methods)
    require_reward = methods.check(result_checks.finite, "step")
    require_value = methods.check(result_checks.finite, "leaf_value")
    set_continuation = _action_setter(methods, "continuation", is_legal)

    def step(interface: ModelInterface) -> None:
        model, state = views(interface)
        reward, done = advance(model, state, action_of(interface), interface.env_rng)
        require_reward(reward)
        store(interface.rewards, reward, interface.players)
        interface.status = TERMINATED if done else GOING
        if not done:
            interface.player = player(model, state)
            if not 0 <= interface.player < interface.players:
                raise ProblemError(BAD_PLAYER)

    def roll_out(original: ModelInterface) -> None:
        interface = on_stack(original)
        model, state = views(interface)
        state = take_numbers(state)
        depth, stop, weight, done = interface.start, interface.stop, interface.weight, False
        while depth < stop and not done:
            reward, ended = advance(model, state, choose(interface, model, state, depth), interface.env_rng)
            require_reward(reward)
            accumulate(interface.returns, reward, interface.players, weight)
            depth, weight, done = depth + 1, weight * interface.discount, bool(ended)
        return_numbers(state)
        original.rng._state, original.env_rng._state = interface.rng._state, interface.env_rng._state
        original.stop, original.weight, original.status = depth, weight, TERMINATED if done else GOING

    def value_leaf(interface: ModelInterface) -> None:
        model, state = views(interface)
        values = value(model, state)
        require_value(values)
        store(interface.rewards, values, interface.players)

    def find_key(interface: ModelInterface) -> None:
        model, state = views(interface)
        interface.key = key(model, state)

    def find_priors(interface: ModelInterface) -> None:
        model, state = views(interface)
        scores, codes, legal, total = interface.scores, interface.codes, interface.legal, 0.0
        for place in range(interface.legal_count):
            score = scores[place] = prior(model, state, legal[place])
            codes[place] = code(model, state, legal[place])
            total += score
        if not np.isfinite(total):
            raise ProblemError(BAD_PRIOR)

    def find_bound(interface: ModelInterface) -> None:
        model, state = views(interface)
        interface.rewards[0] = bound(model, state)

    def continue_macro(interface: ModelInterface) -> None:
        model, state = views(interface)
        set_continuation(interface, model, state, continuation(model, state, interface.action))

    return {
        "step": step,
        "list_legal": prepare,
        "propose": prepare,
        "roll_out": roll_out,
        "value_leaf": value_leaf,
        "find_key": find_key if key else _digest_state,
        "find_priors": find_priors if own.keys() & {"prior", "action_code"} else None,
        "find_bound": bound and find_bound,
        "continue_macro": continuation and continue_macro,
    }


def local_search(methods: Methods) -> dict[str, Any]:
    """The model's `improve`, which can take longer to compile than all the rest."""
    search, views = methods.own["improve"], methods.views

    def improve(interface: ModelInterface) -> None:
        model, state = views(interface)
        actions = np.empty(interface.improved_length, np.int64)
        for depth in range(len(actions)):
            actions[depth] = interface.improved[depth]
        better = search(model, state, actions, interface.rng, interface.effort)
        if len(better) > interface.improved_room:
            raise ProblemError(TOO_LONG)
        interface.improved_length = len(better)
        for depth in range(len(better)):
            interface.improved[depth] = better[depth]

    return {"improve": improve}


def heuristics(methods: Methods) -> dict[str, Any]:
    """What the enhancements for games call."""
    views, choice = methods.views, for_lists(methods)
    ask, is_legal = choice.ask, choice.is_legal
    win, heuristic, allows, owner = _optional(methods, *GAME_METHODS)
    set_win = _action_setter(methods, "winning_action", is_legal)
    set_suggestion = _action_setter(methods, "heuristic_action", is_legal)
    require_allowed = methods.check(result_checks.legal, "rollout_allows", is_legal)
    require_win = methods.check(result_checks.winning, *_step_and_player(methods))

    def draw(interface: ModelInterface) -> None:
        model, state = views(interface)
        interface.action = ask(interface, model, state)

    def find_win(interface: ModelInterface) -> None:
        model, state = views(interface)
        set_win(interface, model, state, win(model, state))
        if interface.action != -1:
            require_win(interface, model, state, interface.action)

    def suggest(interface: ModelInterface) -> None:
        model, state = views(interface)
        set_suggestion(interface, model, state, heuristic(model, state, interface.rng))

    def allow(interface: ModelInterface) -> None:
        model, state = views(interface)
        if allows(model, state, interface.action):
            require_allowed(interface, model, state, interface.action)
        else:
            interface.action = -1

    def find_owners(interface: ModelInterface) -> None:
        model, state = views(interface)
        for action in range(interface.action_count):
            interface.codes[action] = owner(model, state, action)

    return {
        "draw": draw,
        "find_win": win and find_win,
        "suggest": heuristic and suggest,
        "allow": allows and allow,
        "find_owners": owner and find_owners,
    }


def hidden_state(methods: Methods, listed: bool) -> dict[str, Any]:
    """For a model that is partially observed. `listed` says that an observation is one whole number."""
    views, inline, look = methods.views, methods.inline, methods.own["observe"]
    density, change = _optional(methods, "likelihood", "perturb")
    takes_player = look.py_func.__code__.co_argcount == 3
    see = look if takes_player else inline(lambda model, state, player: look(model, state))
    resample = methods.own.get("resample") or inline(lambda model, state, rng: None)
    observation_of = inline(
        (lambda interface: int(interface.observation[0]))
        if listed
        else (lambda interface: as_array(interface.observation, interface.observation_size))
    )

    def determinise(interface: ModelInterface) -> None:
        if interface.particle_count:
            place = (interface.first_particle + interface.sample_number) % interface.particle_count
            copy(interface.state, interface.particles + place * interface.state_words, interface.state_words)
        else:
            model, state = views(interface)
            interface.sample_rng._state = mix(interface.future + interface.sample_number)
            resample(model, state, interface.sample_rng)
        interface.sample_number += 1

    def observe(interface: ModelInterface) -> None:
        model, state = views(interface)
        store(interface.observation, see(model, state, interface.viewer), interface.observation_size)

    def find_likelihood(interface: ModelInterface) -> None:
        model, state = views(interface)
        interface.likelihood = density(model, state, observation_of(interface))
        if not 0 <= interface.likelihood < math.inf:
            raise ProblemError(BAD_LIKELIHOOD)

    def perturb(interface: ModelInterface) -> None:
        model, state = views(interface)
        change(model, state, interface.rng)

    return {
        "determinise": determinise,
        "observe": observe,
        "find_likelihood": density and find_likelihood,
        "perturb": change and perturb,
    }


def evaluator_input(methods: Methods, dtype: str) -> dict[str, Any]:
    """An `observe` that writes an array of this type at the address in `key`."""
    look, views, kind = methods.own["observe"], methods.views, np.dtype(dtype).type
    is_whole = not issubclass(kind, np.floating)

    def observe(interface: ModelInterface) -> None:
        model, state = views(interface)
        seen = np.asarray(look(model, state))
        if seen.size != interface.observation_size:
            raise ProblemError(WRONG_SIZE)
        row = numba.carray(pointer_to(interface.key), interface.observation_size, kind)
        for place, number in enumerate(seen.flat):
            row[place] = number
            if is_whole and row[place] != number:
                raise ProblemError(NOT_WHOLE)

    return {"observe": observe}


def _optional(methods: Methods, *names: str) -> list[Any]:
    return [methods.own.get(name) for name in names]


def _step_and_player(methods: Methods) -> tuple[Any, Any]:
    """`step` with an `rng` parameter and `player`, whether or not the model declares them."""
    step, inline = methods.own["step"], methods.inline
    takes_rng = step.py_func.__code__.co_argcount == 4
    advance = step if takes_rng else inline(lambda model, state, action, rng: step(model, state, action))
    return advance, methods.own.get("player") or inline(lambda model, state: 0)


def _action_setter(methods: Methods, method: str, is_legal: Any) -> Any:
    """A function that stores the answer of a method which returns a legal action or −1."""
    require_legal = methods.check(result_checks.legal, method, is_legal)

    def set_action(interface: ModelInterface, model: Any, state: Any, action: Any) -> None:
        if action != -1:
            require_legal(interface, model, state, action)
        interface.action = action
        if not -1 <= interface.action < interface.action_count:
            raise ProblemError(BAD_ACTION)

    return methods.inline(set_action)


def _digest_state(interface: ModelInterface) -> None:
    key = interface.state_words
    for word in range(interface.state_words):
        key = mix(key ^ interface.state[word])
    interface.key = key
