"""The compiled code that lists or proposes a model's actions, and chooses among them in a rollout."""

from typing import Any, NamedTuple

from mctsplan.errors import ProblemError
from mctsplan.model.compiler import result_checks
from mctsplan.model.compiler.methods import Methods
from mctsplan.model.compiler.results import store
from mctsplan.model.compiler.views import as_array
from mctsplan.model.interface import ASK, GIVEN, ModelInterface, draw_place, draw_vector, snap, to_odds
from mctsplan.native.intrinsics import copy

NO_ACTION = "A state that is not terminal has no legal action. Return done=True there, or add a pass."
BAD_ACTION = "The model named an action outside its action_space. mctsplan.check_model(model) shows where."


class ActionChoice(NamedTuple):
    """The functions that differ between listed actions and vectors."""

    prepare: Any
    """Lists the legal actions, or proposes a vector."""
    action_of: Any
    """The interface's action as `step` takes it."""
    ask: Any
    """The action that the model's rollout policy chooses, or else a random one."""
    choose: Any
    """The script's action where there is one; otherwise what `ask` gives."""
    is_legal: Any = None


def for_lists(methods: Methods) -> ActionChoice:
    own, inline, views = methods.own, methods.inline, methods.views
    require_listed = methods.check(result_checks.listed)
    legal_actions: Any = own.get("legal_actions")
    policy: Any = own.get("rollout_policy")

    @inline
    def masked(interface: ModelInterface, model: Any, state: Any) -> int:
        count = legal_actions(model, state, as_array(interface.legal, interface.action_count))
        if not 0 < count <= interface.action_count:
            raise ProblemError(NO_ACTION)
        require_listed(interface, count)
        return count

    @inline
    def unmasked(interface: ModelInterface, model: Any, state: Any) -> int:
        return interface.action_count  # `legal` always holds them all

    count_legal = masked if legal_actions else unmasked
    clears_list = methods.checked and legal_actions is not None

    def list_legal(interface: ModelInterface) -> None:
        model, state = views(interface)
        if clears_list:  # so that a count that is too high cannot pick up an earlier state's actions
            for place in range(interface.action_count):
                interface.legal[place] = -1
        interface.legal_count = count_legal(interface, model, state)
        for place in range(interface.legal_count):
            if not 0 <= interface.legal[place] < interface.action_count:
                raise ProblemError(BAD_ACTION)

    @inline
    def uniform(interface: ModelInterface, model: Any, state: Any) -> int:
        return interface.legal[interface.rng.integers(count_legal(interface, model, state))]

    def is_listed(interface: ModelInterface, model: Any, state: Any, action: int) -> bool:
        is_found = False
        # No early exit, so that the loop is vectorised.
        for place in range(count_legal(interface, model, state)):
            is_found |= interface.legal[place] == action
        return is_found

    is_legal = inline(is_listed if legal_actions else lambda interface, model, state, action: True)
    require_legal = methods.check(result_checks.legal, "rollout_policy", is_legal)

    @inline
    def guided(interface: ModelInterface, model: Any, state: Any) -> int:
        action = policy(model, state, interface.rng)
        require_legal(interface, model, state, action)
        if not 0 <= action < interface.action_count:
            raise ProblemError(BAD_ACTION)
        return int(action)

    prior: Any = own.get("prior")
    require_finite = methods.check(result_checks.finite, "prior")

    @inline
    def weighted(interface: ModelInterface, model: Any, state: Any) -> int:
        interface.legal_count = count_legal(interface, model, state)
        for place in range(interface.legal_count):
            interface.scores[place] = prior(model, state, interface.legal[place])
            require_finite(interface.scores[place])
        return interface.legal[draw_place(interface, to_odds(interface))]

    ask = guided if policy else weighted if prior else uniform

    @inline
    def choose(interface: ModelInterface, model: Any, state: Any, depth: int) -> int:
        action = interface.script[depth] if interface.scripted else ASK
        if action < ASK:
            action = interface.script[depth + action - ASK]
        if action < 0 or not is_legal(interface, model, state, action):
            action = ask(interface, model, state)
        if interface.scripted:
            interface.script[depth] = action
        return action

    return ActionChoice(list_legal, inline(lambda interface: interface.action), ask, choose, is_legal)


def for_vectors(methods: Methods) -> ActionChoice:
    inline, views = methods.inline, methods.views

    def drawn_by(name: str) -> Any:
        method: Any = methods.own.get(name)
        require_finite = methods.check(result_checks.finite, name)

        def draw(interface: ModelInterface, model: Any, state: Any) -> None:
            store(interface.vector, method(model, state, interface.rng), interface.dimensions)
            for part in range(interface.dimensions):
                require_finite(interface.vector[part])
                interface.vector[part] = snap(interface, part, interface.vector[part])

        return inline(draw) if method else None

    proposal = drawn_by("propose_action") or inline(
        lambda interface, _, __: draw_vector(interface, interface.vector)
    )
    ask = drawn_by("rollout_policy") or proposal

    def propose(interface: ModelInterface) -> None:
        model, state = views(interface)
        proposal(interface, model, state)

    @inline
    def choose(interface: ModelInterface, model: Any, state: Any, depth: int) -> Any:
        size, code = interface.dimensions, interface.script[depth]
        if code != ASK:
            row = depth if code == GIVEN else depth + code - ASK
            copy(interface.vector, interface.script_vectors + row * size, size)
        else:
            ask(interface, model, state)
        interface.script[depth] = GIVEN
        copy(interface.script_vectors + depth * size, interface.vector, size)
        return as_array(interface.vector, size)

    return ActionChoice(
        propose, inline(lambda interface: as_array(interface.vector, interface.dimensions)), ask, choose
    )
