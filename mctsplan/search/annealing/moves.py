"""The moves. None knows what an action means, so each gets a share of the effort by its recent success."""

from mctsplan.model.interface import ASK, invoke
from mctsplan.native.intrinsics import copy
from mctsplan.native.jit import inlined, kernel
from mctsplan.native.random import Random
from mctsplan.native.structs import Array, i32
from mctsplan.search.data.annealing import (
    DEFER,
    DELETE,
    INSERT,
    REDRAW,
    REPLACE,
    REVERSE,
    ROTATE,
    SHIFT,
    SWAP,
)
from mctsplan.search.data.core import NONE, UNLIMITED
from mctsplan.search.data.search import Search
from mctsplan.search.sequences.play import take

_EVEN_SHARE = 0.15
"""Of the moves, so that one that fails now can still show its worth later."""
_REVIEW_MOVES, _MEMORY = 128, 0.1
"""The odds are set anew after so many moves. A record covers about this share of the stage so far."""
_FARTHEST_DEFERRAL = 64


@kernel
def draw_move(search: Search) -> int:
    own = search.annealing
    if own.tried % _REVIEW_MOVES == 0:
        set_odds(search)
    drawn, move = search.model.rng.random() * own.moves[own.move_count - 1].odds, 0
    while move < own.move_count - 1 and own.moves[move].odds <= drawn:
        move += 1
    return move


@kernel
def set_odds(search: Search) -> None:
    """In proportion to the gain for each step."""
    own, total, odds = search.annealing, 0.0, 0.0
    kept = 1 - _REVIEW_MOVES / (_MEMORY * own.tried + 8 * _REVIEW_MOVES)
    for index in range(own.move_count):
        move = own.moves[index]
        move.gain, move.cost = kept * move.gain, kept * move.cost
        total += move.gain / (move.cost + 1)
    for index in range(own.move_count):
        move = own.moves[index]
        odds += _EVEN_SHARE / own.move_count + (move.gain / (move.cost + 1) / total if total else 0.0)
        move.odds = odds


@inlined
def draw_length(rng: Random, most: int) -> int:
    """From 1 to `most`, with each doubling about as likely."""
    return min(int((most + 1) ** rng.random()), most)


@kernel
def draw_span(search: Search, edit: int) -> int:
    """Set the first place that the edit changes, and return the last."""
    own, rng, length = search.annealing, search.model.rng, search.sequences.current.length
    span = 0 if edit in (REPLACE, INSERT, DELETE) or length == 1 else draw_length(rng, length - 1)
    own.first = rng.integers(length - span)
    return own.first + span


@kernel
def edit_script(search: Search, edit: int, last: int) -> None:
    """The script holds the current sequence, and the model stands at the edit's first place."""
    own, model, length = search.annealing, search.model, search.sequences.current.length
    script, first, rng = model.script, own.first, model.rng
    own.length, own.rejoins_at = length, last + 1
    if edit in (SHIFT, ROTATE):
        count = 1 if edit == SHIFT else draw_length(rng, max(last - first, 1))
        middle = first + count if rng.random() < 0.5 else last + 1 - count
        reverse(script, first, middle - 1)
        reverse(script, middle, last)
        reverse(script, first, last)
    elif edit == SWAP:
        script[first], script[last] = script[last], script[first]
    elif edit == REVERSE:
        reverse(script, first, last)
    elif edit == REDRAW:
        for place in range(first, last + 1):
            script[place] = ASK
    elif edit == DELETE:
        own.length, own.rejoins_at = length - 1, UNLIMITED
        copy(script + first, script + first + 1, own.length - first)
    else:
        if edit == INSERT:
            own.length, own.rejoins_at = min(length + 1, search.settings.horizon), UNLIMITED
            copy(script + first + 1, script + first, own.length - first - 1)
        script[first] = other_action(search, script[first])


@kernel
def reverse(script: Array[i32], first: int, last: int) -> None:
    while first < last:
        script[first], script[last] = script[last], script[first]
        first, last = first + 1, last - 1


@kernel
def other_action(search: Search, action: int) -> int:
    """Another legal action, if there is one."""
    model = search.model
    invoke(model, model.list_legal)
    drawn = model.legal[model.rng.integers(model.legal_count - 1)]
    return model.legal[model.legal_count - 1] if drawn == action else drawn


@kernel
def take_waiting(search: Search, head: int, repair: int) -> int:
    """Play the first legal action from `head` on, or a random one; return the new head.

    Those before it are played later under DEFER, and never under SKIP.
    """
    own, model, waiting = search.annealing, search.model, search.annealing.waiting
    invoke(model, model.list_legal)
    own.mark += 1
    for place in range(model.legal_count):
        own.marks[model.legal[place]] = own.mark
    place, end = head, min(own.length, head + _FARTHEST_DEFERRAL)
    while place < end and waiting[place] != ASK and own.marks[waiting[place]] != own.mark:
        place += 1
    action = waiting[place] if place < end else NONE
    if place == end:
        head = head if repair == DEFER and end < own.length else end
    elif repair == DEFER:
        copy(waiting + head + 1, waiting + head, place - head)
        head += 1
    else:
        head = place + 1
    action = model.legal[model.rng.integers(model.legal_count)] if action < 0 else action
    model.script[model.stop] = action
    take(search, action)
    return head
