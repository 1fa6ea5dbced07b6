"""Plays as text, such as `bar/22 13/7*` and `8/5(2) 6/off`, with points as the mover numbers them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from mctsplan import SettingError, State, bits
from mctsplan_envs.games.backgammon.moves import BAR, LOW, OFF, PASS, action_at, play_die, point_and_die

Play = tuple[int, ...]
Leg = tuple[int, int]
"""Where a checker starts and where it stops, one or more dice later."""

_NAMES = {BAR: "bar", OFF: "off"}
_POINTS = {"bar": BAR, "b": BAR, "off": OFF, "o": OFF} | {str(point): point for point in range(BAR + 1)}
_CHECKER = re.compile(r"(\w+(?:[/-]\w+\*?)+)(?:\(([1-4])\))?(\*?)")
_ROLL = re.compile(r"(?<![\w/-])(\d-?\d)\s*:")


def name_play(state: State, actions: Sequence[int]) -> str:
    """Name a play. A checker's consecutive moves are joined, with only the points between where it hits."""
    if actions[0] == PASS:
        return "pass"
    after, legs, hits = state.copy(), [], set()
    for action in actions:
        legs.append(_leg_of(action))
        if play_die(after, action):
            hits.add(legs[-1][1])
    routes: list[list[int]] = []
    for start, stop in sorted(legs, reverse=True):
        route = next((route for route in routes if route[-1] == start), None)
        if route is None:
            routes.append([start, stop])
        else:
            route[-1:] = [start, stop] if start in hits else [stop]
    words = []
    for (start, *stops), count in Counter(map(tuple, sorted(routes, reverse=True))).items():
        marked = [f"{_NAMES.get(stop, stop)}{'*' * (stop in hits)}" for stop in stops]
        words.append("/".join([str(_NAMES.get(start, start)), *marked]) + f"({count})" * (count > 1))
        hits -= set(stops)
    return " ".join(words)


def list_plays(state: State) -> list[Play]:
    """One way to each position that the rest of the turn can reach, farthest checkers first."""
    seen: set[tuple[bytes, int]] = set()

    def endings(before: State) -> Iterator[Play]:
        for action in _actions(before):
            after = before.copy()
            play_die(after, action)
            key = after.checkers.tobytes(), after.high * after.left if after.options else 0
            if key not in seen:
                seen.add(key)
                yield from ((action, *rest) for rest in (endings(after) if after.options else [()]))

    return list(endings(state)) if state.options else [(PASS,)]


def read_play(state: State, text: str) -> Play | None:
    """The actions of a legal play, or None. A hit needs its star only if the checker could avoid it."""
    text = text.strip().casefold()
    if not state.options:
        return (PASS,) if text in ("", "pass") else None
    legs, stars = _legs_and_stars(text)
    ways = {hits: play for play, hits in _ways(state, legs) if stars <= hits}
    fewest = [play for hits, play in ways.items() if len(hits) == min(map(len, ways))]
    return fewest[0] if len(fewest) == 1 else None


def split_turns(text: str) -> list[str]:
    """Each turn of a record, from its roll to the next."""
    starts = sorted({0, *(roll.start() for roll in _ROLL.finditer(text)), len(text)})
    turns = (text[start:stop].strip(" ,;\t\r\n") for start, stop in pairwise(starts))
    return [turn for turn in turns if turn]


def read_turn(text: str) -> tuple[int, int, str]:
    """The high die, the low die and the play."""
    roll = _ROLL.match(text)
    if not roll or not set(roll[1]) <= set("123456-"):
        raise SettingError(
            f"{text[:40]!r} does not start with a roll. Write two dice from 1 to 6 and a colon before each "
            "play, as in '31: 8/5 6/5 64:'."
        )
    low, high = sorted(map(int, roll[1].replace("-", "")))
    return high, low, text[roll.end() :].strip(" ,\t\r\n")


def _leg_of(action: int) -> Leg:
    point, die = point_and_die(action)
    return point, max(point - die, OFF)


def _actions(state: State) -> list[int]:
    places = [bits.nth(state.options, index) for index in range(bits.count(state.options))]
    return [action_at(state, place) for place in sorted(places, key=lambda place: -(place % LOW))]


def _legs_and_stars(text: str) -> tuple[list[Leg], set[int]]:
    """The legs of a play's text and its starred points. Both are empty if the text is malformed."""
    legs: list[Leg] = []
    stars: set[int] = set()
    for word in re.findall(r"[^\s,]+", text):
        checker = _CHECKER.fullmatch(word)
        names = re.split("[/-]", checker[1] + checker[3]) if checker else []
        if not checker or not all(name.rstrip("*") in _POINTS for name in names):
            return [], set()
        route = [_POINTS[name.rstrip("*")] for name in names]
        legs += list(pairwise(route)) * int(checker[2] or 1)
        stars |= {point for point, name in zip(route, names, strict=True) if name.endswith("*")}
    return legs, stars


def _ways(state: State, legs: list[Leg]) -> Iterator[tuple[Play, frozenset[int]]]:
    """Each way to end the turn by covering exactly these legs, with the points that it hits."""
    if not state.options and not legs:
        yield (), frozenset()
    for action in _actions(state):
        start, stop = _leg_of(action)
        for leg in {leg for leg in legs if leg[0] == start and leg[1] <= stop}:
            after, rest = state.copy(), legs + [(stop, leg[1])] * (stop != leg[1])
            rest.remove(leg)
            hit = play_die(after, action)
            for play, hits in _ways(after, rest):
                yield (action, *play), hits | {stop} if hit else hits
