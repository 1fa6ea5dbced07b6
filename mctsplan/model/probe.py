"""Measuring, by random play, the traits that a problem does not declare."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from mctsplan.model.adapter import Adapter
from mctsplan.model.hidden_adapters import HiddenAdapter
from mctsplan.model.interface import GOING

_LONGEST_WALK = 40
_DEALS, _HABIT_TRIALS, _MOST_HABITS = 100, 12, 24


@dataclass(frozen=True)
class MeasuredTraits:
    repeats: bool = False
    """Different paths often meet in one state, or there are few paths."""
    noise: float = 0.0
    """The share of the returns' variance that chance causes, and not the actions."""
    shaped: bool = False
    """Rewards vary with the state, so each step tells how things are going."""
    lifetime: float = math.inf
    """The steps that random play takes to end the episode, if it was seen to."""
    few_outcomes: bool = True
    """An action taken twice in one state often leads to the same state."""
    stated: bool = False
    """The model gives the probabilities of all its chance."""
    few_views: bool = False
    """In a game with hidden information, the others have few things that they can have seen."""


@dataclass
class _Walk:
    codes: list[Any]
    keys: list[int]
    rewards: list[float]
    ended: bool = False
    stated: bool = True


def probe(adapter: Adapter) -> MeasuredTraits:
    traits = adapter.traits
    if isinstance(adapter, HiddenAdapter):
        return _probe_hidden(adapter)
    repeats = adapter.repeats if traits.actions.count else False
    if (repeats and traits.players == 1) or (traits.deterministic and traits.players > 1):
        return MeasuredTraits(repeats=bool(repeats))

    length = min(_LONGEST_WALK, max(adapter.probe_steps // 16, 2), adapter.steps_left or _LONGEST_WALK)
    firsts: list[_Walk] = []
    seconds: list[_Walk] = []
    spent = 0
    with adapter.isolated():
        while spent < adapter.probe_steps and len(firsts) < 200:
            firsts.append(_walk(adapter, length, [], hold=len(firsts) % 2 == 1))
            spent += len(firsts[-1].codes)
            if not traits.deterministic:
                seconds.append(_walk(adapter, length, firsts[-1].codes, hold=False))
                spent += len(seconds[-1].codes)
    if repeats is None:
        repeats = _paths_meet(firsts + seconds) or _few_paths(firsts)
    shaped = _rewards_follow_state(firsts)
    endings = sum(walk.ended for walk in firsts)
    lifetime = sum(len(walk.codes) for walk in firsts) / endings if endings else math.inf
    if traits.deterministic:
        return MeasuredTraits(repeats, shaped=shaped, lifetime=lifetime)

    returns = np.array([[sum(walk.rewards) for walk in walks] for walks in (firsts, seconds)])
    by_chance, in_all = np.mean((returns[0] - returns[1]) ** 2) / 2, returns.var()
    pairs = zip(firsts, seconds, strict=True)
    alike = [first.keys[0] == second.keys[0] for first, second in pairs if first.keys and second.keys]
    noise = min(float(by_chance / in_all), 1.0) if in_all else 0.0
    few_outcomes, stated = sum(alike) >= 0.02 * len(alike), all(walk.stated for walk in firsts)
    return MeasuredTraits(repeats, noise, shaped, lifetime, few_outcomes, stated)


def _probe_hidden(adapter: HiddenAdapter) -> MeasuredTraits:
    """See how often the next player to move observes something that it has observed in another deal."""
    interface, views = adapter.interface, []
    with adapter.isolated():
        for _ in range(_DEALS):
            adapter.rewind()
            for _ in range(_LONGEST_WALK):
                adapter.step(adapter.any_action())
                if (
                    interface.status != GOING
                    or interface.players == 1
                    or interface.player != interface.root_player
                ):
                    break
            if interface.status == GOING:
                views.append(adapter.observed_bytes(interface.player))
    distinct = len(set(views))
    return MeasuredTraits(
        few_outcomes=distinct <= 0.9 * len(views) or len(views) < 10, few_views=distinct <= len(views) / 2
    )


def find_habit(adapter: Adapter, horizon: int) -> int | None:
    """The action that earns most if it is all one plays, where that clearly beats random play.

    It is the best blind policy (Hauskrecht 1997): a poor one, but with little noise and no rash bets.
    """
    traits, length = adapter.traits, min(horizon, _LONGEST_WALK)
    if traits.has_rollout_policy or traits.players > 1 or not 0 < traits.actions.count <= _MOST_HABITS:
        return None
    discounts = traits.discount ** np.arange(length)

    def trial(script: list[int]) -> float:
        rewards = _walk(adapter, length, script, hold=False, keyed=False).rewards
        return float(discounts[: len(rewards)] @ rewards)

    with adapter.isolated():
        scripts = [[action] * length for action in range(traits.actions.count)]
        by_habit = np.array([[trial(script) for _ in range(_HABIT_TRIALS)] for script in scripts])
        by_chance = np.array([trial([]) for _ in range(4 * _HABIT_TRIALS)])
    cautious = by_habit.mean(1) - 2 * by_habit.std(1) / math.sqrt(_HABIT_TRIALS)
    best = int(cautious.argmax())
    return best if cautious[best] > by_chance.mean() + by_chance.std() / math.sqrt(len(by_chance)) else None


def chance_matters(adapter: Adapter, script: list[Any]) -> tuple[bool, int]:
    """Whether playing the script twice earns different rewards; also the steps that this took."""
    adapter.interface.one_future = False
    with adapter.isolated():
        first = _walk(adapter, len(script), script, hold=False)
        second = _walk(adapter, len(first.codes), first.codes, hold=False)
    return first.rewards != second.rewards, len(first.codes) + len(second.codes)


def _walk(adapter: Adapter, length: int, script: list[Any], hold: bool, keyed: bool = True) -> _Walk:
    """Play the script as far as it is legal, and random actions elsewhere; `hold` plays them in runs."""
    walk, interface = _Walk([], [], []), adapter.interface
    adapter.rewind()
    while len(walk.codes) < length and not walk.ended:
        code = script[len(walk.codes)] if len(walk.codes) < len(script) else None
        if hold and walk.codes and interface.rng.random() < 0.7:
            code = walk.codes[-1]
        if code is None or (adapter.traits.masked and interface.action_count and code not in adapter.legal()):
            code = adapter.any_action()
        interface.env_rng._chance = float(interface.states_chance)
        walk.rewards.append(float(adapter.step(code)[0]))
        walk.stated &= interface.env_rng._chance > 0
        walk.codes.append(code)
        walk.ended = interface.status != GOING
        if keyed and not walk.ended:
            walk.keys.append(adapter.key())
    return walk


def _rewards_follow_state(walks: list[_Walk]) -> bool:
    """Whether an action that was repeated often earned another reward, the episode's last step apart."""
    changes = []
    for walk in walks:
        steps = list(zip(walk.codes, walk.rewards, strict=True))[: len(walk.keys)]
        changes += [now[1] != then[1] for then, now in pairwise(steps) if np.array_equal(then[0], now[0])]
    return 4 * sum(changes) > len(changes)


def _paths_meet(walks: list[_Walk]) -> bool:
    """Whether a good share of the steps that no walk had taken before led to a state that one had seen."""
    histories, states, met = set(), set(), 0
    for walk in walks:
        history = 0
        for code, key in zip(walk.codes, walk.keys, strict=False):
            history = hash((history, code, key))
            if history not in histories:
                histories.add(history)
                met += key in states
                states.add(key)
    return met > 0.25 * len(histories)


def _few_paths(walks: list[_Walk]) -> bool:
    return len({(tuple(walk.codes), tuple(walk.keys)) for walk in walks}) < 0.4 * len(walks)
