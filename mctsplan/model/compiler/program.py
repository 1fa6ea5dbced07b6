"""The model compiler: wraps a model's methods into the functions that fill an interface."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import xxhash

from mctsplan.errors import ProblemError
from mctsplan.model.compiler import result_checks
from mctsplan.model.compiler.action_choice import BAD_ACTION, for_lists, for_vectors
from mctsplan.model.compiler.diagnostics import explaining
from mctsplan.model.compiler.hidden_state import build_for_hidden
from mctsplan.model.compiler.methods import Layout, Methods, methods_for, unused
from mctsplan.model.compiler.results import accumulate, store
from mctsplan.model.compiler.sources import Sources
from mctsplan.model.compiler.views import return_numbers, take_numbers
from mctsplan.model.definition import GAME_METHODS
from mctsplan.model.interface import GOING, TERMINATED, ModelInterface
from mctsplan.native.bits import mix
from mctsplan.native.intrinsics import address_of, on_stack
from mctsplan.native.jit import Entry

BAD_PLAYER = "The model's player() is not from 0 to players − 1. mctsplan.check_model(model) shows where."
BAD_PRIOR = "The model's prior() was NaN, infinite or not one number. Give each action a finite log-weight."
TOO_LONG = "The model's improve() gave more actions than a simulation may have. Raise depth, or shorten them."

_programs: dict[str, "Program"] = {}


class Program:
    """A model's machine code, for one layout of its parameters and state. Each part is made when needed."""

    prepare: Callable[[], Methods]
    """Copies the code of the model that asked last, since an earlier one's globals may have changed."""

    def __init__(self, name: str, tag: str, is_cached: bool) -> None:
        self._name, methods = name, cache(lambda: self.prepare())

        def part(key: str, build: Callable[[Methods], Any], title: str) -> Entry:
            return Entry(lambda: build(methods()), f"{key}-{tag}" if is_cached else None, title)

        self._fill = part("model", _build, name)
        # Apart, since it can take most of the time, and many searches never call it.
        self._improve = part("improve", _build_improve, f"{name}.improve")
        self._games = part("games", _build_for_games, f"{name}'s heuristics")
        self._hidden = {
            listed: part(
                f"hidden-{listed:d}", partial(build_for_hidden, listed=listed), f"{name}'s observations"
            )
            for listed in (False, True)
        }

    def fill_interface(self, interface: ModelInterface) -> None:
        with explaining(self._name):
            self._fill.call(interface.address)

    def fill_improve(self, interface: ModelInterface) -> None:
        with explaining(self._name):
            interface.improve = self._improve.address

    def fill_for_games(self, interface: ModelInterface) -> None:
        with explaining(self._name):
            self._games.call(interface.address)

    def fill_for_hidden(self, interface: ModelInterface, listed: bool) -> None:
        """`listed`: an observation is one whole number."""
        with explaining(self._name):
            self._hidden[listed].call(interface.address)


def program_of(sources: Sources, parameters: Layout, state: Layout, vectors: bool) -> Program:
    tag = xxhash.xxh3_128_hexdigest(repr((sources.digest, parameters, state, vectors)).encode())
    if tag not in _programs:
        _programs[tag] = Program(sources.name, tag, is_cached=not sources.opaque)
    _programs[tag].prepare = partial(methods_for, tag, sources, parameters, state, vectors)
    return _programs[tag]


def _moves(methods: Methods) -> tuple[Any, Any]:
    """`step`, always with an `rng`, and `player`."""
    step, inline = methods.own["step"], methods.inline
    takes_rng = step.py_func.__code__.co_argcount == 4
    advance = step if takes_rng else inline(lambda model, state, action, rng: step(model, state, action))
    return advance, methods.own.get("player") or inline(lambda model, state: 0)


def _build(methods: Methods) -> Any:
    tag, vectors, own, views, jit, inline, *_ = methods
    advance, player = _moves(methods)
    value = own.get("leaf_value") or inline(lambda model, state: 0.0)
    key, continuation = own.get("key"), own.get("continuation", unused)
    prepare, action_of, _, choose, is_legal = (for_vectors if vectors else for_lists)(methods)
    require_reward, require_value = (
        methods.check(result_checks.finite, name) for name in ("step", "leaf_value")
    )
    require_onward = methods.check(result_checks.legal, "continuation", is_legal)
    weigh, find_bound = _for_solving(methods)

    def play(interface: ModelInterface) -> None:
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

    def own_key(interface: ModelInterface) -> None:
        model, state = views(interface)
        interface.key = key(model, state)  # type: ignore[misc]

    def carry_on(interface: ModelInterface) -> None:
        model, state = views(interface)
        action = interface.action = continuation(model, state, interface.action)
        if action != -1:
            require_onward(interface, model, state, action)
        if not -1 <= interface.action < interface.action_count:
            raise ProblemError(BAD_ACTION)

    weighs, bounds, continues = weigh is not unused, find_bound is not unused, continuation is not unused
    functions = [play, prepare, roll_out, value_leaf, own_key if key else _digest_state, weigh, find_bound]
    first, second, third, fourth, fifth, sixth, seventh = map(jit, functions)
    eighth = jit(carry_on if continues else unused)

    def fill(interface: ModelInterface) -> None:
        interface.step = address_of(first, interface)
        interface.list_legal = interface.propose = address_of(second, interface)
        interface.roll_out = address_of(third, interface)
        interface.value_leaf = address_of(fourth, interface)
        interface.find_key = address_of(fifth, interface)
        interface.find_priors = address_of(sixth, interface) if weighs else 0
        interface.find_bound = address_of(seventh, interface) if bounds else 0
        interface.continue_macro = address_of(eighth, interface) if continues else 0

    fill.__qualname__ += tag
    return fill


def _for_solving(methods: Methods) -> tuple[Any, Any]:
    """How actions are weighed and the return is bounded."""
    own, inline, views = methods.own, methods.inline, methods.views
    prior = own.get("prior") or inline(lambda model, state, action: 0.0)
    code = own.get("action_code") or inline(lambda model, state, action: 0)
    bound: Any = own.get("bound")

    def weigh(interface: ModelInterface) -> None:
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

    return weigh if own.keys() & {"prior", "action_code"} else unused, find_bound if bound else unused


def _build_improve(methods: Methods) -> Any:
    polish, views = methods.own["improve"], methods.views

    def improve(interface: ModelInterface) -> None:
        model, state = views(interface)
        actions = np.empty(interface.improved_length, np.int64)
        for depth in range(len(actions)):
            actions[depth] = interface.improved[depth]
        better = polish(model, state, actions, interface.rng, interface.effort)
        if len(better) > interface.improved_room:
            raise ProblemError(TOO_LONG)
        interface.improved_length = len(better)
        for depth in range(len(better)):
            interface.improved[depth] = better[depth]

    improve.__qualname__ += methods.tag
    return improve


def _build_for_games(methods: Methods) -> Any:
    tag, _, own, views, jit, *_ = methods
    *_, ask, _, is_legal = for_lists(methods)
    require_winner, require_suggestion, require_allowed = (
        methods.check(result_checks.legal, name, is_legal) for name in GAME_METHODS[:3]
    )
    require_win = methods.check(result_checks.winning, *_moves(methods))
    win, heuristic, allows, owner = (own.get(name, unused) for name in GAME_METHODS)

    def draw(interface: ModelInterface) -> None:
        model, state = views(interface)
        interface.action = ask(interface, model, state)

    def find_win(interface: ModelInterface) -> None:
        model, state = views(interface)
        action = interface.action = win(model, state)
        if action != -1:
            require_winner(interface, model, state, action)
            require_win(interface, model, state, interface.action)
        if not -1 <= interface.action < interface.action_count:
            raise ProblemError(BAD_ACTION)

    def suggest(interface: ModelInterface) -> None:
        model, state = views(interface)
        action = interface.action = heuristic(model, state, interface.rng)
        if action != -1:
            require_suggestion(interface, model, state, action)
        if not -1 <= interface.action < interface.action_count:
            raise ProblemError(BAD_ACTION)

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

    wins, suggests, filters, owns = present = [name in own for name in GAME_METHODS]
    optional = zip((find_win, suggest, allow, find_owners), present, strict=True)
    first, second, third, fourth, fifth = map(jit, [draw, *(f if there else unused for f, there in optional)])

    def fill(interface: ModelInterface) -> None:
        interface.draw = address_of(first, interface)
        interface.find_win = address_of(second, interface) if wins else 0
        interface.suggest = address_of(third, interface) if suggests else 0
        interface.allow = address_of(fourth, interface) if filters else 0
        interface.find_owners = address_of(fifth, interface) if owns else 0

    fill.__qualname__ += tag
    return fill


def _digest_state(interface: ModelInterface) -> None:
    key = interface.state_words
    for word in range(interface.state_words):
        key = mix(key ^ interface.state[word])
    interface.key = key
