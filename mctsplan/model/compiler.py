"""The model compiler: wraps a model's methods into the functions that fill a port."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import xxhash

from mctsplan.errors import ProblemError
from mctsplan.model import answers
from mctsplan.model.choosing import BAD_ACTION, for_lists, for_vectors
from mctsplan.model.complaints import explaining
from mctsplan.model.definition import GAME_METHODS
from mctsplan.model.hiding import build_for_hidden
from mctsplan.model.methods import Layout, Methods, methods_for, unused
from mctsplan.model.port import GOING, TERMINATED, Port
from mctsplan.model.returned import accumulate, store
from mctsplan.model.sources import Sources
from mctsplan.model.views import return_numbers, take_numbers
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

    def fill_port(self, port: Port) -> None:
        with explaining(self._name):
            self._fill.call(port.address)

    def fill_improve(self, port: Port) -> None:
        with explaining(self._name):
            port.improve = self._improve.address

    def fill_for_games(self, port: Port) -> None:
        with explaining(self._name):
            self._games.call(port.address)

    def fill_for_hidden(self, port: Port, listed: bool) -> None:
        """`listed`: an observation is one whole number."""
        with explaining(self._name):
            self._hidden[listed].call(port.address)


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
    require_reward, require_value = (methods.check(answers.finite, name) for name in ("step", "leaf_value"))
    require_onward = methods.check(answers.legal, "continuation", is_legal)
    weigh, find_bound = _for_solving(methods)

    def play(port: Port) -> None:
        model, state = views(port)
        reward, done = advance(model, state, action_of(port), port.luck)
        require_reward(reward)
        store(port.rewards, reward, port.players)
        port.status = TERMINATED if done else GOING
        if not done:
            port.player = player(model, state)
            if not 0 <= port.player < port.players:
                raise ProblemError(BAD_PLAYER)

    def roll_out(original: Port) -> None:
        port = on_stack(original)
        model, state = views(port)
        state = take_numbers(state)
        depth, stop, weight, done = port.start, port.stop, port.weight, False
        while depth < stop and not done:
            reward, ended = advance(model, state, choose(port, model, state, depth), port.luck)
            require_reward(reward)
            accumulate(port.returns, reward, port.players, weight)
            depth, weight, done = depth + 1, weight * port.discount, bool(ended)
        return_numbers(state)
        original.rng._state, original.luck._state = port.rng._state, port.luck._state
        original.stop, original.weight, original.status = depth, weight, TERMINATED if done else GOING

    def value_leaf(port: Port) -> None:
        model, state = views(port)
        values = value(model, state)
        require_value(values)
        store(port.rewards, values, port.players)

    def own_key(port: Port) -> None:
        model, state = views(port)
        port.key = key(model, state)  # type: ignore[misc]

    def carry_on(port: Port) -> None:
        model, state = views(port)
        action = port.action = continuation(model, state, port.action)
        if action != -1:
            require_onward(port, model, state, action)
        if not -1 <= port.action < port.action_count:
            raise ProblemError(BAD_ACTION)

    weighs, bounds, continues = weigh is not unused, find_bound is not unused, continuation is not unused
    functions = [play, prepare, roll_out, value_leaf, own_key if key else _digest_state, weigh, find_bound]
    first, second, third, fourth, fifth, sixth, seventh = map(jit, functions)
    eighth = jit(carry_on if continues else unused)

    def fill(port: Port) -> None:
        port.step = address_of(first, port)
        port.list_legal = port.propose = address_of(second, port)
        port.roll_out = address_of(third, port)
        port.value_leaf = address_of(fourth, port)
        port.find_key = address_of(fifth, port)
        port.weigh = address_of(sixth, port) if weighs else 0
        port.find_bound = address_of(seventh, port) if bounds else 0
        port.carry_on = address_of(eighth, port) if continues else 0

    fill.__qualname__ += tag
    return fill


def _for_solving(methods: Methods) -> tuple[Any, Any]:
    """How actions are weighed and the return is bounded."""
    own, inline, views = methods.own, methods.inline, methods.views
    prior = own.get("prior") or inline(lambda model, state, action: 0.0)
    code = own.get("action_code") or inline(lambda model, state, action: 0)
    bound: Any = own.get("bound")

    def weigh(port: Port) -> None:
        model, state = views(port)
        scores, codes, legal, total = port.scores, port.codes, port.legal, 0.0
        for place in range(port.legal_count):
            score = scores[place] = prior(model, state, legal[place])
            codes[place] = code(model, state, legal[place])
            total += score
        if not np.isfinite(total):
            raise ProblemError(BAD_PRIOR)

    def find_bound(port: Port) -> None:
        model, state = views(port)
        port.rewards[0] = bound(model, state)

    return weigh if own.keys() & {"prior", "action_code"} else unused, find_bound if bound else unused


def _build_improve(methods: Methods) -> Any:
    polish, views = methods.own["improve"], methods.views

    def improve(port: Port) -> None:
        model, state = views(port)
        actions = np.empty(port.improved_length, np.int64)
        for depth in range(len(actions)):
            actions[depth] = port.improved[depth]
        better = polish(model, state, actions, port.rng, port.effort)
        if len(better) > port.improved_room:
            raise ProblemError(TOO_LONG)
        port.improved_length = len(better)
        for depth in range(len(better)):
            port.improved[depth] = better[depth]

    improve.__qualname__ += methods.tag
    return improve


def _build_for_games(methods: Methods) -> Any:
    tag, _, own, views, jit, *_ = methods
    *_, ask, _, is_legal = for_lists(methods)
    require_winner, require_suggestion, require_allowed = (
        methods.check(answers.legal, name, is_legal) for name in GAME_METHODS[:3]
    )
    require_win = methods.check(answers.winning, *_moves(methods))
    win, heuristic, allows, owner = (own.get(name, unused) for name in GAME_METHODS)

    def draw(port: Port) -> None:
        model, state = views(port)
        port.action = ask(port, model, state)

    def find_win(port: Port) -> None:
        model, state = views(port)
        action = port.action = win(model, state)
        if action != -1:
            require_winner(port, model, state, action)
            require_win(port, model, state, port.action)
        if not -1 <= port.action < port.action_count:
            raise ProblemError(BAD_ACTION)

    def suggest(port: Port) -> None:
        model, state = views(port)
        action = port.action = heuristic(model, state, port.rng)
        if action != -1:
            require_suggestion(port, model, state, action)
        if not -1 <= port.action < port.action_count:
            raise ProblemError(BAD_ACTION)

    def allow(port: Port) -> None:
        model, state = views(port)
        if allows(model, state, port.action):
            require_allowed(port, model, state, port.action)
        else:
            port.action = -1

    def find_owners(port: Port) -> None:
        model, state = views(port)
        for action in range(port.action_count):
            port.codes[action] = owner(model, state, action)

    wins, suggests, filters, owns = present = [name in own for name in GAME_METHODS]
    optional = zip((find_win, suggest, allow, find_owners), present, strict=True)
    first, second, third, fourth, fifth = map(jit, [draw, *(f if there else unused for f, there in optional)])

    def fill(port: Port) -> None:
        port.draw = address_of(first, port)
        port.find_win = address_of(second, port) if wins else 0
        port.suggest = address_of(third, port) if suggests else 0
        port.allow = address_of(fourth, port) if filters else 0
        port.find_owners = address_of(fifth, port) if owns else 0

    fill.__qualname__ += tag
    return fill


def _digest_state(port: Port) -> None:
    key = port.state_words
    for word in range(port.state_words):
        key = mix(key ^ port.state[word])
    port.key = key
