"""Measuring, by random play, the traits that a problem does not declare."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from mctsplan.model.binding import Binding
from mctsplan.model.hidden_bindings import HiddenBinding
from mctsplan.model.port import GOING

_LONGEST_WALK = 40
_DEALS, _HABIT_TRIALS, _MOST_HABITS = 100, 12, 24


@dataclass(frozen=True)
class Findings:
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


def probe(binding: Binding) -> Findings:
    traits = binding.traits
    if isinstance(binding, HiddenBinding):
        return _probe_hidden(binding)
    repeats = binding.repeats if traits.actions.count else False
    if (repeats and traits.players == 1) or (traits.deterministic and traits.players > 1):
        return Findings(repeats=bool(repeats))

    length = min(_LONGEST_WALK, max(binding.probe_steps // 16, 2), binding.steps_left or _LONGEST_WALK)
    firsts: list[_Walk] = []
    seconds: list[_Walk] = []
    spent = 0
    with binding.isolated():
        while spent < binding.probe_steps and len(firsts) < 200:
            firsts.append(_walk(binding, length, [], hold=len(firsts) % 2 == 1))
            spent += len(firsts[-1].codes)
            if not traits.deterministic:
                seconds.append(_walk(binding, length, firsts[-1].codes, hold=False))
                spent += len(seconds[-1].codes)
    if repeats is None:
        repeats = _paths_meet(firsts + seconds) or _few_paths(firsts)
    shaped = _rewards_follow_state(firsts)
    endings = sum(walk.ended for walk in firsts)
    lifetime = sum(len(walk.codes) for walk in firsts) / endings if endings else math.inf
    if traits.deterministic:
        return Findings(repeats, shaped=shaped, lifetime=lifetime)

    returns = np.array([[sum(walk.rewards) for walk in walks] for walks in (firsts, seconds)])
    by_chance, in_all = np.mean((returns[0] - returns[1]) ** 2) / 2, returns.var()
    pairs = zip(firsts, seconds, strict=True)
    alike = [first.keys[0] == second.keys[0] for first, second in pairs if first.keys and second.keys]
    noise = min(float(by_chance / in_all), 1.0) if in_all else 0.0
    few_outcomes, stated = sum(alike) >= 0.02 * len(alike), all(walk.stated for walk in firsts)
    return Findings(repeats, noise, shaped, lifetime, few_outcomes, stated)


def _probe_hidden(binding: HiddenBinding) -> Findings:
    """See how often the next player to move observes something that it has observed in another deal."""
    port, views = binding.port, []
    with binding.isolated():
        for _ in range(_DEALS):
            binding.rewind()
            for _ in range(_LONGEST_WALK):
                binding.step(binding.any_action())
                if port.status != GOING or port.players == 1 or port.player != port.root_player:
                    break
            if port.status == GOING:
                views.append(binding.percept(port.player))
    distinct = len(set(views))
    return Findings(
        few_outcomes=distinct <= 0.9 * len(views) or len(views) < 10, few_views=distinct <= len(views) / 2
    )


def find_habit(binding: Binding, horizon: int) -> int | None:
    """The action that earns most if it is all one plays, where that clearly beats random play.

    It is the best blind policy (Hauskrecht 1997): a poor one, but with little noise and no rash bets.
    """
    traits, length = binding.traits, min(horizon, _LONGEST_WALK)
    if traits.has_rollout_policy or traits.players > 1 or not 0 < traits.actions.count <= _MOST_HABITS:
        return None
    discounts = traits.discount ** np.arange(length)

    def trial(script: list[int]) -> float:
        rewards = _walk(binding, length, script, hold=False, keyed=False).rewards
        return float(discounts[: len(rewards)] @ rewards)

    with binding.isolated():
        scripts = [[action] * length for action in range(traits.actions.count)]
        by_habit = np.array([[trial(script) for _ in range(_HABIT_TRIALS)] for script in scripts])
        by_chance = np.array([trial([]) for _ in range(4 * _HABIT_TRIALS)])
    cautious = by_habit.mean(1) - 2 * by_habit.std(1) / math.sqrt(_HABIT_TRIALS)
    best = int(cautious.argmax())
    return best if cautious[best] > by_chance.mean() + by_chance.std() / math.sqrt(len(by_chance)) else None


def luck_matters(binding: Binding, script: list[Any]) -> tuple[bool, int]:
    """Whether playing the script twice earns different rewards; also the steps that this took."""
    binding.port.one_future = False
    with binding.isolated():
        first = _walk(binding, len(script), script, hold=False)
        second = _walk(binding, len(first.codes), first.codes, hold=False)
    return first.rewards != second.rewards, len(first.codes) + len(second.codes)


def _walk(binding: Binding, length: int, script: list[Any], hold: bool, keyed: bool = True) -> _Walk:
    """Play the script as far as it is legal, and random actions elsewhere; `hold` plays them in runs."""
    walk, port = _Walk([], [], []), binding.port
    binding.rewind()
    while len(walk.codes) < length and not walk.ended:
        code = script[len(walk.codes)] if len(walk.codes) < len(script) else None
        if hold and walk.codes and port.rng.random() < 0.7:
            code = walk.codes[-1]
        if code is None or (binding.traits.masked and port.action_count and code not in binding.legal()):
            code = binding.any_action()
        port.luck._chance = float(port.states_chance)
        walk.rewards.append(float(binding.step(code)[0]))
        walk.stated &= port.luck._chance > 0
        walk.codes.append(code)
        walk.ended = port.status != GOING
        if keyed and not walk.ended:
            walk.keys.append(binding.key())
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
