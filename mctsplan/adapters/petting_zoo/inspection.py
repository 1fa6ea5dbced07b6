"""What can be told about a PettingZoo environment and its wrappers from the outside."""

from numbers import Real
from typing import Any

from mctsplan.adapters.gymnasium.wrappers import is_patched
from mctsplan.adapters.libraries import is_from
from mctsplan.errors import ProblemError
from mctsplan.model.definition import is_hidden

_CHECKERS = ("OrderEnforcingWrapper", "AssertOutOfBoundsWrapper", "TerminateIllegalWrapper")
_WON_OR_LOST = tuple(f"pettingzoo.classic.{name}." for name in ("chess", "connect_four", "go", "tictactoe"))
_MODEL_AEC = "mctsplan.adapters.petting_zoo.model_env"
_DEALT = ("pettingzoo.classic.rlcard_envs.", "pettingzoo.classic.hanabi.")


def aec_layers(env: Any) -> list[Any]:
    """The wrappers from the outside in, then the environment itself."""
    layers = [env]
    while layers[-1] is not env.unwrapped and hasattr(layers[-1], "env"):
        layers.append(layers[-1].env)
    return layers


def is_stock(layer: Any, *names: str) -> bool:
    """Whether this is one of these wrappers of PettingZoo's own, unmodified."""
    cls = type(layer)
    return cls.__name__ in names and cls.__module__.startswith("pettingzoo.") and not is_patched(layer)


def acting_layers(env: Any) -> list[Any]:
    """The layers that bear on play with legal actions.

    A wrapper that checks actions is among them only if one outside it could make an action illegal.
    """
    layers: list[Any] = []
    for layer in aec_layers(env):
        records_video = is_from("pettingzoo.utils.wrappers", "RecordVideo", layer)
        idle = ("OrderEnforcingWrapper", "CaptureStdoutWrapper", *(() if layers else _CHECKERS))
        if not records_video and not is_stock(layer, *idle):
            layers.append(layer)
    return layers


def aec_name(env: Any) -> str:
    core = env.unwrapped
    return str(getattr(core, "metadata", {}).get("name", type(core).__name__))


def stake_of(env: Any) -> float | None:
    """The most that a player can win. A wrapper may change the rewards, so inner layers are not asked."""
    acting = acting_layers(env)[0]
    stake = None
    for layer in aec_layers(env):
        stake = layer.stake if "stake" in vars(layer) or hasattr(type(layer), "stake") else None
        if stake is not None or layer is acting:
            break
    if stake is None and type(acting).__module__.startswith(_WON_OR_LOST) and not is_patched(acting):
        return 1.0
    declared = isinstance(stake, Real) and float(stake) > 0 and len(env.possible_agents) == 2
    return float(stake) if declared else None  # type: ignore[arg-type]


def is_models_own(layer: Any) -> bool:
    """Whether this is what `pettingzoo_env` makes, unmodified."""
    return type(layer).__module__ == _MODEL_AEC and not is_patched(layer)


def hides_state(env: Any) -> bool:
    return is_from(_MODEL_AEC, "ModelAecEnv", env.unwrapped) and is_hidden(env.unwrapped.model)


def refuse_unfair_aec(env: Any) -> None:
    name = aec_name(env)
    if hides_state(env) and not is_models_own(acting_layers(env)[0]):
        raise ProblemError(
            f"{name} hides its state, so it is planned by its model, and a wrapper or a subclass may change "
            "that model's rewards or steps. Put the change into the model, or plan in env.unwrapped."
        )
    if any(cls.__module__.startswith(_DEALT) for cls in type(env.unwrapped).__mro__):
        raise ProblemError(
            f"PettingZoo's {name} has hidden cards, and a search of its true state would see them and the "
            "order of the deck. Choose a game with perfect information, or OpenSpiel's version of this one."
        )


def has_started(env: Any) -> bool:
    return all(hasattr(env, name) for name in ("agent_selection", "agents", "terminations", "truncations"))


def is_out(env: Any, agent: Any) -> bool:
    return bool(env.terminations[agent] or env.truncations[agent])


def require_turn(env: Any) -> None:
    name = aec_name(env)
    if not has_started(env):
        raise ProblemError(
            f"{name} has not been reset, so it has no state to plan from. Call env.reset() first."
        )
    if all(is_out(env, agent) for agent in env.agents):
        raise ProblemError(
            f"The episode of {name} is already finished, so there is nothing to decide. "
            "Call env.reset() first."
        )
    if is_out(env, env.agent_selection):
        raise ProblemError(
            f"{env.agent_selection!r} is out of {name}, and has nothing to decide. Call env.step(None) first."
        )
