"""Measuring, by random play, the traits that a problem does not declare."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from mctsplan.model.adapter import Adapter
from mctsplan.model.counters import Counters, Trajectory, find_clock, find_counters
from mctsplan.model.hidden_adapters import HiddenAdapter
from mctsplan.model.interface import GOING
from mctsplan.model.stability import is_unstable

_LONGEST_EPISODE = 40
_MEETING_SHARE, _UNGUIDED_MEETING_SHARE = 0.25, 0.1
_SPARSE_SHARE, _DIVERGENCE = 0.9, 15
_COUNTER_STEPS, _CIRCLES = 600, 3
_DETERMINISATIONS, _BLIND_TRIALS, _MOST_BLIND_ACTIONS = 100, 12, 24


@dataclass(frozen=True)
class MeasuredTraits:
    """What random play shows about a problem. `auto` chooses by these too."""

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
    """In a game with hidden information, the other players have few possible observations."""
    states: float = 0.0
    """About how many states random play can reach, where there is chance."""
    is_sparse: bool = True
    """Nearly all steps earn the same reward."""
    diverges: bool = False
    """Where there is chance, random play runs away: its rewards spread ever wider, or it topples."""
    is_puzzle: bool = False
    """It is one player's, without chance, and paths often meet once any `counters` are left out."""
    counters: Counters = field(default_factory=Counters)
    has_habit: bool = False
    """Repeating one action clearly beats random play."""
    ends_vary: bool = False
    """Random episodes end after different numbers of steps, so it is not a clock that ends them."""


@dataclass
class _Episode:
    codes: list[Any]
    keys: list[int]
    rewards: list[float]
    ended: bool = False
    stated: bool = True
    outlines: list[Any] = field(default_factory=list)


def probe(adapter: Adapter) -> MeasuredTraits:
    measured, traits = _probe_play(adapter), adapter.traits
    if (
        not (traits.deterministic and traits.players == 1 and traits.actions.count)
        or traits.hidden
        or traits.replays
    ):
        return measured
    if adapter.repeats is False or (adapter.repeats and traits.compiled):
        return replace(measured, is_puzzle=measured.repeats)
    with adapter.isolated():
        return _probe_puzzle(adapter, measured)


def _probe_play(adapter: Adapter) -> MeasuredTraits:
    traits = adapter.traits
    if isinstance(adapter, HiddenAdapter):
        return _probe_hidden(adapter)
    repeats = adapter.repeats if traits.actions.count else False
    if (repeats and traits.players == 1) or (traits.deterministic and traits.players > 1):
        return MeasuredTraits(repeats=bool(repeats))

    length = min(_LONGEST_EPISODE, max(adapter.probe_steps // 16, 2), adapter.steps_left or _LONGEST_EPISODE)
    firsts: list[_Episode] = []
    seconds: list[_Episode] = []
    spent = 0
    with adapter.isolated():
        while spent < adapter.probe_steps and len(firsts) < 200:
            firsts.append(_play(adapter, length, [], hold=len(firsts) % 2 == 1))
            spent += len(firsts[-1].codes)
            if not traits.deterministic:
                seconds.append(_play(adapter, length, firsts[-1].codes, hold=False))
                spent += len(seconds[-1].codes)
    if repeats is None:
        repeats = _paths_meet(firsts + seconds) or _few_paths(firsts)
    shaped, lifetime = _rewards_follow_state(firsts), _lifetime(firsts)
    ends_vary = len({len(episode.codes) for episode in firsts}) > 1
    if traits.deterministic:
        return MeasuredTraits(repeats, shaped=shaped, lifetime=lifetime, ends_vary=ends_vary)

    returns = np.array([[sum(episode.rewards) for episode in episodes] for episodes in (firsts, seconds)])
    by_chance, in_all = np.mean((returns[0] - returns[1]) ** 2) / 2, returns.var()
    pairs = zip(firsts, seconds, strict=True)
    alike = [first.keys[0] == second.keys[0] for first, second in pairs if first.keys and second.keys]
    noise = min(float(by_chance / in_all), 1.0) if in_all else 0.0
    few_outcomes, stated = sum(alike) >= 0.02 * len(alike), all(episode.stated for episode in firsts)
    rewards = Counter(reward for episode in firsts for reward in episode.rewards)
    may_topple = traits.has_smooth_actions and ends_vary and traits.players == 1 and not traits.replays
    return MeasuredTraits(
        repeats,
        noise,
        shaped,
        lifetime,
        few_outcomes,
        stated,
        states=_count_states(firsts + seconds),
        ends_vary=ends_vary,
        diverges=_rewards_diverge(firsts + seconds) or (may_topple and is_unstable(adapter, length)),
        is_sparse=max(rewards.values()) > _SPARSE_SHARE * rewards.total(),
    )


def _probe_puzzle(adapter: Adapter, measured: MeasuredTraits) -> MeasuredTraits:
    steps, episodes = min(_COUNTER_STEPS, adapter.probe_steps), list[_Episode]()
    length = min(_LONGEST_EPISODE, adapter.steps_left or _LONGEST_EPISODE)
    while sum(len(episode.codes) for episode in episodes) < steps:
        episodes.append(_play(adapter, length, [], hold=len(episodes) % 2 == 1, outlined=True))
    trajectories = [Trajectory(episode.codes, episode.rewards, episode.outlines) for episode in episodes]
    counters = find_counters(trajectories)
    walks = [replace(one, keys=list(map(counters.position, one.outlines[1:]))) for one in episodes]
    states, positions = ({key for one in group for key in one.keys} for group in (episodes, walks))
    # Where rewards give no guidance, no other search has anything to go by.
    share = _MEETING_SHARE if measured.shaped else _UNGUIDED_MEETING_SHARE
    if not (counters and len(positions) < len(states) and _paths_meet(walks, share)):
        return replace(measured, is_puzzle=measured.repeats or _paths_meet(episodes, share))
    limit = _time_limit(adapter, walks)
    outlines = [pair for one in trajectories for pair in enumerate(one.outlines)]
    clock = find_clock(counters.paths, outlines, limit) if limit else None
    return replace(measured, is_puzzle=True, counters=replace(counters, clock=clock))


def _time_limit(adapter: Adapter, walks: list[_Episode]) -> int | None:
    """The step at which the episode ends by itself: the same one, whichever circle the player goes round."""
    lengths, most = list[int](), min(adapter.probe_steps, adapter.steps_left or adapter.probe_steps)
    for walk in walks:
        end = next((at for at, key in enumerate(walk.keys) if key in walk.keys[:at]), None)
        if end is not None and len(lengths) < _CIRCLES:
            circle = walk.codes[walk.keys.index(walk.keys[end]) + 1 : end + 1]
            episode = _play(adapter, most, walk.codes[: end + 1] + circle * most, hold=False, keyed=False)
            if not episode.ended:
                return None
            lengths.append(len(episode.codes))
            if lengths.count(max(lengths)) > 1:
                return max(lengths) if max(lengths) >= max(len(one.codes) for one in walks) else None
    return None


def _probe_hidden(adapter: HiddenAdapter) -> MeasuredTraits:
    """Measure how often the next player's observation is the same in different determinisations.

    With one player, also measure random episodes.
    """
    interface, observations = adapter.interface, []
    with adapter.isolated():
        for _ in range(_DETERMINISATIONS):
            adapter.rewind()
            for _ in range(_LONGEST_EPISODE):
                adapter.step(adapter.any_action())
                moves_again = interface.players > 1 and interface.player == interface.root_player
                if interface.status != GOING or not moves_again:
                    break
            if interface.status == GOING:
                observations.append(adapter.observed_bytes(interface.player))
        episodes, length = list[_Episode](), min(_LONGEST_EPISODE, adapter.steps_left or _LONGEST_EPISODE)
        while interface.players == 1 and sum(len(one.codes) for one in episodes) < adapter.probe_steps // 4:
            episodes.append(_play(adapter, length, [], hold=True))
    distinct = len(set(observations))
    return MeasuredTraits(
        shaped=_rewards_follow_state(episodes, 0.02),
        lifetime=_lifetime(episodes),
        few_outcomes=distinct <= 0.9 * len(observations) or len(observations) < 10,
        few_views=distinct <= len(observations) / 2,
    )


def find_habit(adapter: Adapter, horizon: int) -> int | None:
    """The best action to repeat at every step, or None if that does not clearly beat random play.

    This is the best blind policy (Hauskrecht 1997). As a rollout policy it is weak, but has little variance.
    """
    traits, length = adapter.traits, min(horizon, _LONGEST_EPISODE)
    if traits.has_rollout_policy or traits.players > 1 or not 0 < traits.actions.count <= _MOST_BLIND_ACTIONS:
        return None
    discounts = traits.discount ** np.arange(length)

    def trial(script: list[int]) -> float:
        rewards = _play(adapter, length, script, hold=False, keyed=False).rewards
        return float(discounts[: len(rewards)] @ rewards)

    with adapter.isolated():
        scripts = [[action] * length for action in range(traits.actions.count)]
        blind = np.array([[trial(script) for _ in range(_BLIND_TRIALS)] for script in scripts])
        by_chance = np.array([trial([]) for _ in range(4 * _BLIND_TRIALS)])
    cautious = blind.mean(1) - 2 * blind.std(1) / math.sqrt(_BLIND_TRIALS)
    best = int(cautious.argmax())
    return best if cautious[best] > by_chance.mean() + by_chance.std() / math.sqrt(len(by_chance)) else None


def chance_matters(adapter: Adapter, script: list[Any]) -> tuple[bool, int]:
    """Whether playing the script twice earns different rewards; also the steps that this took."""
    adapter.interface.one_future = False
    with adapter.isolated():
        first = _play(adapter, len(script), script, hold=False)
        second = _play(adapter, len(first.codes), first.codes, hold=False)
    return first.rewards != second.rewards, len(first.codes) + len(second.codes)


def _play(
    adapter: Adapter, length: int, script: list[Any], hold: bool, keyed: bool = True, outlined: bool = False
) -> _Episode:
    """Follow the script where it is legal, and play at random elsewhere. `hold` often repeats an action."""
    episode, interface = _Episode([], [], []), adapter.interface
    adapter.rewind()
    while len(episode.codes) < length and not episode.ended:
        if outlined and not episode.codes:
            episode.outlines.append(adapter.outline())
        code = script[len(episode.codes)] if len(episode.codes) < len(script) else None
        if hold and episode.codes and interface.rng.random() < 0.7:
            code = episode.codes[-1]
        if code is None or (adapter.traits.masked and interface.action_count and code not in adapter.legal()):
            code = adapter.any_action()
        interface.env_rng._chance = float(interface.states_chance)
        episode.rewards.append(float(adapter.step(code)[0]))
        episode.stated &= interface.env_rng._chance > 0
        episode.codes.append(code)
        episode.ended = interface.status != GOING
        if keyed and not episode.ended:
            episode.keys.append(adapter.key())
            episode.outlines += [adapter.outline()] if outlined else []
    return episode


def _lifetime(episodes: list[_Episode]) -> float:
    endings = sum(episode.ended for episode in episodes)
    return sum(len(episode.codes) for episode in episodes) / endings if endings else math.inf


def _rewards_follow_state(episodes: list[_Episode], often: float = 0.25) -> bool:
    """Whether repeating an action often earned a different reward. An episode's last step is left out."""
    changes = []
    for episode in episodes:
        steps = list(zip(episode.codes, episode.rewards, strict=True))[: len(episode.keys)]
        changes += [now[1] != then[1] for then, now in pairwise(steps) if np.array_equal(then[0], now[0])]
    return sum(changes) > often * len(changes)


def _paths_meet(episodes: list[_Episode], share: float = _MEETING_SHARE) -> bool:
    """Whether more than this share of the new histories led to a state that had been seen before."""
    histories, states, met = set(), set(), 0
    for episode in episodes:
        history = 0
        for code, key in zip(episode.codes, episode.keys, strict=False):
            history = hash((history, code, key))
            if history not in histories:
                histories.add(history)
                met += key in states
                states.add(key)
    return met > share * len(histories)


def _rewards_diverge(episodes: list[_Episode]) -> bool:
    """Whether the spread of a step's reward grows in each quarter of the episodes, and by much in all."""
    length = max(len(episode.keys) for episode in episodes) // 4 * 4
    rewards = np.array([episode.rewards[:length] for episode in episodes if len(episode.keys) >= length])
    if not length or 2 * len(rewards) < len(episodes):
        return False
    spreads = np.median(rewards.std(axis=0).reshape(4, -1), axis=1)
    return bool((np.diff(spreads) > 0).all() and spreads[3] > _DIVERGENCE * spreads[0] > 0)


def _count_states(episodes: list[_Episode]) -> float:
    """Those seen, and Chao's (1984) estimate of the others from how many were seen only once or twice."""
    visits = Counter(key for episode in episodes for key in episode.keys)
    seen = Counter(visits.values())
    return len(visits) + seen[1] * (seen[1] - 1) / (2 * seen[2] + 2)


def _few_paths(episodes: list[_Episode]) -> bool:
    return len({(tuple(episode.codes), tuple(episode.keys)) for episode in episodes}) < 0.4 * len(episodes)
