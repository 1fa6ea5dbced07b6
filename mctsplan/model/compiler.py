"""The model compiler: wraps a model's methods into the functions that fill a port."""

from typing import Any

import numpy as np
import xxhash
from numba.core.errors import NumbaError

from mctsplan.errors import ProblemError
from mctsplan.model.definition import METHODS
from mctsplan.model.layout import Field
from mctsplan.model.port import ASK, GIVEN, GOING, TERMINATED, Port, draw_place, draw_vector, snap, to_odds
from mctsplan.model.returned import accumulate, store
from mctsplan.model.sources import Copier, Sources
from mctsplan.model.views import as_array, view, view_type
from mctsplan.native.intrinsics import address_of, copy, scramble
from mctsplan.native.jit import Entry, bind_method

NO_ACTION = "A state that is not terminal has no legal action. Return done=True there, or add a pass."
BAD_ACTION = "The model named an action outside its action_space. mctsplan.check_model(model) shows where."
BAD_PLAYER = "The model's player() is not from 0 to players − 1. mctsplan.check_model(model) shows where."
BAD_PRIOR = "The model's prior() was NaN or infinite. Give a finite log-weight to every legal action."
TOO_LONG = "The model's improve() gave more actions than a simulation may have. Raise depth, or shorten them."

Layout = tuple[Field, ...]
_entries: dict[str, Entry] = {}


def fill_port(
    port: Port, name: str, sources: Sources, parameters: Layout, state: Layout, checked: bool
) -> None:
    """Compile the model, or load it, and enter its functions into the port. `checked` checks every index."""
    vectors = port.dimensions > 0
    tag = xxhash.xxh3_64_hexdigest(repr((sources.digest, parameters, state, vectors, checked)).encode())
    if tag not in _entries:
        _entries[tag] = Entry(
            lambda: _build(tag, sources, parameters, state, vectors, checked), f"model-{tag}", name
        )
    try:
        _entries[tag].call(port.address)
    except NumbaError as error:
        raise ProblemError(
            f"{name} cannot be compiled. Keep its methods to numbers and NumPy arrays, or "
            f"remove @compiled to run it as Python. numba says:\n\n{_gist(error)}"
        ) from None


def _gist(error: NumbaError) -> str:
    """numba's first complaint and the line that it points at, without the calls that led there."""
    lines = [line for line in str(error).splitlines() if line.strip() and "Failed in nopython" not in line]
    pointer = next((at for at, line in enumerate(lines) if line.strip() == "^"), len(lines))
    return "\n".join(line for line in lines[: pointer + 1] if not line.lstrip().startswith("During:"))


def _build(
    tag: str, sources: Sources, parameters: Layout, state: Layout, vectors: bool, checked: bool
) -> Any:
    copier = Copier(tag, boundscheck=checked)
    model_type = view_type(f"model_{tag}", parameters, writable=False)
    state_type = view_type(f"state_{tag}", state, writable=True)

    def inline(function: Any) -> Any:
        return copier.jit(function, forceinline=True)

    own = {name: inline(method) for name, method in sources.methods.items() if name in METHODS}
    for name, method in sources.methods.items():
        bind_method(type(model_type), name, copier.jit(method).py_func, **copier.options)

    @inline
    def views(port: Port) -> Any:
        return view(model_type, port.parameters, port.parameter_shapes), view(
            state_type, port.state, port.state_shapes
        )

    step = own["step"]
    takes_rng = step.py_func.__code__.co_argcount == 4
    advance = step if takes_rng else inline(lambda model, state, action, rng: step(model, state, action))
    player = own.get("player") or inline(lambda model, state: 0)
    value = own.get("leaf_value") or inline(lambda model, state: 0.0)
    key = own.get("key")
    prepare, action_of, choose = (_for_vectors if vectors else _for_lists)(own, inline, views)
    weigh, find_bound, improve = (_address(copier, one) for one in _for_solving(own, inline, views))

    def play(port: Port) -> None:
        model, state = views(port)
        reward, done = advance(model, state, action_of(port), port.luck)
        store(port.rewards, reward, port.players)
        port.status = TERMINATED if done else GOING
        if not done:
            port.player = player(model, state)
            if not 0 <= port.player < port.players:
                raise ProblemError(BAD_PLAYER)

    def roll_out(port: Port) -> None:
        model, state = views(port)
        depth, stop, weight, done = port.start, port.stop, port.weight, False
        while depth < stop and not done:
            reward, ended = advance(model, state, choose(port, model, state, depth), port.luck)
            accumulate(port.returns, reward, port.players, weight)
            depth, weight, done = depth + 1, weight * port.discount, bool(ended)
        port.stop, port.weight, port.status = depth, weight, TERMINATED if done else GOING

    def value_leaf(port: Port) -> None:
        model, state = views(port)
        store(port.rewards, value(model, state), port.players)

    def own_key(port: Port) -> None:
        model, state = views(port)
        port.key = key(model, state)  # type: ignore[misc]

    functions = [play, prepare, roll_out, value_leaf, own_key if key else _digest_state]
    first, second, third, fourth, fifth = (copier.jit(function) for function in functions)

    def fill(port: Port) -> None:
        port.step = address_of(first, port)
        port.list_legal = port.propose = address_of(second, port)
        port.roll_out = address_of(third, port)
        port.value_leaf = address_of(fourth, port)
        port.find_key = address_of(fifth, port)
        port.weigh, port.find_bound, port.improve = weigh(port), find_bound(port), improve(port)

    fill.__qualname__ += tag
    return fill


def _address(copier: Copier, function: Any) -> Any:
    """Compiled code that gives the function's address, or 0 for None."""
    if function is None:
        return copier.jit(_no_address)
    compiled = copier.jit(function)
    return copier.jit(lambda port: address_of(compiled, port))


def _no_address(port: Port) -> int:
    return 0


def _digest_state(port: Port) -> None:
    key = port.state_words
    for word in range(port.state_words):
        key = scramble(key ^ port.state[word])
    port.key = key


def _for_lists(own: dict[str, Any], inline: Any, views: Any) -> tuple[Any, Any, Any]:
    """How listed actions are enumerated, handed to `step`, and chosen in a rollout."""
    legal_actions: Any = own.get("legal_actions")
    policy: Any = own.get("rollout_policy")

    @inline
    def masked(port: Port, model: Any, state: Any) -> int:
        count = legal_actions(model, state, as_array(port.legal, port.action_count))
        if not 0 < count <= port.action_count:
            raise ProblemError(NO_ACTION)
        return count

    @inline
    def unmasked(port: Port, model: Any, state: Any) -> int:
        return port.action_count  # `legal` always holds them all

    count_legal = masked if legal_actions else unmasked

    def list_legal(port: Port) -> None:
        model, state = views(port)
        port.legal_count = count_legal(port, model, state)
        for place in range(port.legal_count):
            if not 0 <= port.legal[place] < port.action_count:
                raise ProblemError(BAD_ACTION)

    @inline
    def uniform(port: Port, model: Any, state: Any) -> int:
        return port.legal[port.rng.integers(count_legal(port, model, state))]

    @inline
    def guided(port: Port, model: Any, state: Any) -> int:
        action = policy(model, state, port.rng)
        if not 0 <= action < port.action_count:
            raise ProblemError(BAD_ACTION)
        return action

    def is_listed(port: Port, model: Any, state: Any, action: int) -> bool:
        return action in as_array(port.legal, count_legal(port, model, state))

    is_legal = inline(is_listed if legal_actions else lambda port, model, state, action: True)
    prior: Any = own.get("prior")

    @inline
    def weighted(port: Port, model: Any, state: Any) -> int:
        port.legal_count = count_legal(port, model, state)
        for place in range(port.legal_count):
            port.scores[place] = prior(model, state, port.legal[place])
        return port.legal[draw_place(port, to_odds(port))]

    ask = guided if policy else weighted if prior else uniform

    @inline
    def choose(port: Port, model: Any, state: Any, depth: int) -> int:
        action = port.script[depth] if port.scripted else ASK
        if action < ASK:
            action = port.script[depth + action - ASK]
        if action < 0 or not is_legal(port, model, state, action):
            action = ask(port, model, state)
        if port.scripted:
            port.script[depth] = action
        return action

    return list_legal, inline(lambda port: port.action), choose


def _for_solving(own: dict[str, Any], inline: Any, views: Any) -> tuple[Any, Any, Any]:
    """How actions are weighed, the return bounded and a sequence improved; None for what the model lacks."""
    prior = own.get("prior") or inline(lambda model, state, action: 0.0)
    code = own.get("action_code") or inline(lambda model, state, action: 0)
    bound: Any = own.get("bound")
    polish: Any = own.get("improve")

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

    weighs = "prior" in own or "action_code" in own
    return weigh if weighs else None, bound and find_bound, polish and improve


def _for_vectors(own: dict[str, Any], inline: Any, views: Any) -> tuple[Any, Any, Any]:
    """How vectors are proposed, handed to `step`, and chosen in a rollout."""

    def drawn_by(method: Any) -> Any:
        def draw(port: Port, model: Any, state: Any) -> None:
            store(port.vector, method(model, state, port.rng), port.dimensions)
            for part in range(port.dimensions):
                port.vector[part] = snap(port, part, port.vector[part])

        return inline(draw) if method else None

    proposal = drawn_by(own.get("propose_action")) or inline(
        lambda port, _, __: draw_vector(port, port.vector)
    )
    ask = drawn_by(own.get("rollout_policy")) or proposal

    def propose(port: Port) -> None:
        model, state = views(port)
        proposal(port, model, state)

    @inline
    def choose(port: Port, model: Any, state: Any, depth: int) -> Any:
        size, code = port.dimensions, port.script[depth]
        if code != ASK:
            copy(
                port.vector,
                port.script_vectors + (depth if code == GIVEN else depth + code - ASK) * size,
                size,
            )
        else:
            ask(port, model, state)
        port.script[depth] = GIVEN
        copy(port.script_vectors + depth * size, port.vector, size)
        return as_array(port.vector, size)

    return propose, inline(lambda port: as_array(port.vector, port.dimensions)), choose
