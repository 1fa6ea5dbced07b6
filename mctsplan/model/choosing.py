"""The compiled code that lists or proposes a model's actions, and chooses among them in a rollout."""

from typing import Any, NamedTuple

from mctsplan.errors import ProblemError
from mctsplan.model import answers
from mctsplan.model.methods import Methods
from mctsplan.model.port import ASK, GIVEN, Port, draw_place, draw_vector, snap, to_odds
from mctsplan.model.returned import store
from mctsplan.model.views import as_array
from mctsplan.native.intrinsics import copy

NO_ACTION = "A state that is not terminal has no legal action. Return done=True there, or add a pass."
BAD_ACTION = "The model named an action outside its action_space. mctsplan.check_model(model) shows where."


class Choosing(NamedTuple):
    prepare: Any
    """Lists the legal actions, or proposes a vector."""
    action_of: Any
    """The port's action as `step` takes it."""
    ask: Any
    """What the model would play in a rollout."""
    choose: Any
    """The same, unless the script says otherwise."""
    is_legal: Any = None


def for_lists(methods: Methods) -> Choosing:
    own, inline, views = methods.own, methods.inline, methods.views
    require_listed = methods.check(answers.listed)
    legal_actions: Any = own.get("legal_actions")
    policy: Any = own.get("rollout_policy")

    @inline
    def masked(port: Port, model: Any, state: Any) -> int:
        count = legal_actions(model, state, as_array(port.legal, port.action_count))
        if not 0 < count <= port.action_count:
            raise ProblemError(NO_ACTION)
        require_listed(port, count)
        return count

    @inline
    def unmasked(port: Port, model: Any, state: Any) -> int:
        return port.action_count  # `legal` always holds them all

    count_legal = masked if legal_actions else unmasked
    blanks_list = methods.checked and legal_actions is not None

    def list_legal(port: Port) -> None:
        model, state = views(port)
        if blanks_list:  # or a count that is too high would pass off an earlier state's actions
            for place in range(port.action_count):
                port.legal[place] = -1
        port.legal_count = count_legal(port, model, state)
        for place in range(port.legal_count):
            if not 0 <= port.legal[place] < port.action_count:
                raise ProblemError(BAD_ACTION)

    @inline
    def uniform(port: Port, model: Any, state: Any) -> int:
        return port.legal[port.rng.integers(count_legal(port, model, state))]

    def is_listed(port: Port, model: Any, state: Any, action: int) -> bool:
        is_found = False
        for place in range(count_legal(port, model, state)):  # without a branch, so that it is vectorised
            is_found |= port.legal[place] == action
        return is_found

    is_legal = inline(is_listed if legal_actions else lambda port, model, state, action: True)
    require_legal = methods.check(answers.legal, "rollout_policy", is_legal)

    @inline
    def guided(port: Port, model: Any, state: Any) -> int:
        action = policy(model, state, port.rng)
        require_legal(port, model, state, action)
        if not 0 <= action < port.action_count:
            raise ProblemError(BAD_ACTION)
        return int(action)

    prior: Any = own.get("prior")
    require_finite = methods.check(answers.finite, "prior")

    @inline
    def weighted(port: Port, model: Any, state: Any) -> int:
        port.legal_count = count_legal(port, model, state)
        for place in range(port.legal_count):
            port.scores[place] = prior(model, state, port.legal[place])
            require_finite(port.scores[place])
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

    return Choosing(list_legal, inline(lambda port: port.action), ask, choose, is_legal)


def for_vectors(methods: Methods) -> Choosing:
    inline, views = methods.inline, methods.views

    def drawn_by(name: str) -> Any:
        method: Any = methods.own.get(name)
        require_finite = methods.check(answers.finite, name)

        def draw(port: Port, model: Any, state: Any) -> None:
            store(port.vector, method(model, state, port.rng), port.dimensions)
            for part in range(port.dimensions):
                require_finite(port.vector[part])
                port.vector[part] = snap(port, part, port.vector[part])

        return inline(draw) if method else None

    proposal = drawn_by("propose_action") or inline(lambda port, _, __: draw_vector(port, port.vector))
    ask = drawn_by("rollout_policy") or proposal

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

    return Choosing(propose, inline(lambda port: as_array(port.vector, port.dimensions)), ask, choose)
