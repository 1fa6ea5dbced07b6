"""Redrawing what the player to move cannot see, in OpenSpiel's games of imperfect information."""

import random
from collections.abc import Callable
from typing import Any

from mctsplan.adapters.open_spiel.card_dealers import DEALERS
from mctsplan.errors import ProblemError

Redraw = Callable[[random.Random], Any]

_REDRAWS_TO_FORGET = {"blackjack": 10, "gin_rummy": 30}
"""These resamplers draw fairly, but from a list whose order depends on the true deal.

Resampling this many times with a fixed seed gives the same state from any deal, which removes that trace.
"""
_WORKING = (
    "bargaining, blackjack, bridge, euchre, gin_rummy, hearts, kuhn_poker, leduc_poker, oh_hell "
    "or universal_poker"
)


def hides(game: Any) -> bool:
    return bool(game.get_type().information.name != "PERFECT_INFORMATION")


def view_in(game: Any) -> Callable[[Any, int], str]:
    """What a player knows of a state; or, where the game does not say, what they see of it."""
    if game.get_type().provides_information_state_string:
        return lambda state, player: state.information_state_string(player)
    return lambda state, player: state.observation_string(player)


def refuse_undealable(state: Any) -> None:
    """Raise unless the game of this state, in which a player moves, can be redrawn fairly."""
    game = state.get_game()
    name = game.get_type().short_name
    if name == "colored_trails":
        raise _refusal(name, "its resampler keeps the other proposer's secret offer")
    if name == "universal_poker" and any(map(game.get_parameters().get, ("handReaches", "boardCards"))):
        raise _refusal(name, "a subgame with handReaches or boardCards cannot be dealt again")
    redraw_for(state)


def redraw_for(state: Any) -> Redraw:
    """A function that draws states which the mover cannot tell from this one."""
    game, mover = state.get_game(), state.current_player()
    name, view = game.get_type().short_name, view_in(game)
    try:
        redraw = _by_history(game, DEALERS[name](state)) if name in DEALERS else _by_resampler(name, state)
        trial = redraw(random.Random(0))
        is_alike = trial.current_player() == mover and view(trial, mover) == view(state, mover)
    except RuntimeError as error:  # which SpielError is
        lacks = "not implemented" in str(error)
        why = "it has no resample_from_infostate" if lacks else f"its resampler failed ({str(error).strip()})"
        raise _refusal(name, why) from None
    if not is_alike or trial.legal_actions() != state.legal_actions():
        raise _refusal(name, "its resampler changes what the player to move knows")
    return redraw


def _by_history(game: Any, deal: Callable[[random.Random], list[int]]) -> Redraw:
    def redraw(rng: random.Random) -> Any:
        state = game.new_initial_state()
        for action in deal(rng):
            state.apply_action(action)
        return state

    return redraw


def _by_resampler(name: str, state: Any) -> Redraw:
    mover, fixed, start = state.current_player(), random.Random(0), state.clone()
    for _ in range(_REDRAWS_TO_FORGET.get(name, 0)):
        start = start.resample_from_infostate(mover, fixed.random)
    return lambda rng: start.resample_from_infostate(mover, rng.random)


def _refusal(name: str, why: str) -> ProblemError:
    return ProblemError(
        f"OpenSpiel's {name} has imperfect information, and {why}, so a search would see what is hidden. "
        f"Write it as a model with a resample method, or choose {_WORKING}."
    )
