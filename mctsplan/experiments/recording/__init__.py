"""Planned episodes, with the search's policy and value at each step, as a Minari dataset."""

import copy
from contextlib import ExitStack, closing
from dataclasses import asdict, is_dataclass
from importlib.util import find_spec
from typing import Any

import gymnasium
import numpy as np

from mctsplan.adapters.gymnasium.registry import make_env
from mctsplan.adapters.gymnasium.wrappers import layers_of, planning_space
from mctsplan.algorithms.algorithm import Algorithm
from mctsplan.algorithms.text import as_algorithm
from mctsplan.errors import ProblemError
from mctsplan.experiments.episodes import Episode, play_episode, used_hidden_state
from mctsplan.experiments.fingerprints import describe
from mctsplan.experiments.fingerprints.libraries import libraries_in_use
from mctsplan.experiments.recording.dataset import DatasetWriter, Trajectory
from mctsplan.experiments.recording.specs import SpecCheck
from mctsplan.model.actions import Actions, actions_of
from mctsplan.planner import Planner
from mctsplan.result import SearchResult
from mctsplan.validation import require_count

_FORMAT, _VERSION = "mctsplan record", 1
"""The version rises only if a key or an info changes its meaning. New ones may appear at any time."""
_SAMPLES = 32
"""How many of the continuous actions that a search tried are stored."""


def record(
    env: Any,
    dataset_id: str,
    algorithm: Algorithm | str = "auto",
    *,
    episodes: int,
    seed: int = 0,
    max_steps: int | None = None,
    **settings: Any,
) -> Any:
    """Play episodes with a planner, store each as it ends, and return the `minari.MinariDataset`.

    Row t of an episode's `infos` describes the search from `observations[t]`, which chose `actions[t]`.

    Args:
        env: A Gymnasium environment, or its id.
        dataset_id: A new id, such as "cartpole/planned-v0".
        seed: Episode i is reset with `seed + i`. It seeds the planner too.
        max_steps: Truncates each episode.
        settings: The other arguments of `Planner`, such as `budget` and `evaluator`.
    """
    if not (find_spec("minari") and find_spec("h5py")):
        raise ProblemError("Minari or h5py is not installed. Run: pip install 'mctsplan[minari]'")
    require_count("episodes", episodes)
    require_count("seed", seed, 0, 2**63 - episodes)
    if max_steps is not None:
        require_count("max_steps", max_steps)
    with ExitStack() as stack:
        if isinstance(env, str):
            env = stack.enter_context(closing(make_env(env)))
        if not isinstance(env, gymnasium.Env):
            raise ProblemError(
                f"An object of type {type(env).__name__} cannot be recorded. Give one Gymnasium environment "
                "or its id; mctsplan.ModelEnv(model) makes one of a model."
            )
        writer = DatasetWriter(dataset_id, env, _metadata(as_algorithm(algorithm), int(seed), settings))
        planner = None
        for episode_seed in range(seed, seed + episodes):
            start = env.reset(seed=episode_seed)
            spec_check = None if planner else stack.enter_context(closing(SpecCheck(env, episode_seed)))
            planner = planner or Planner(env, algorithm, seed=seed, **settings)
            planner.reset()
            episode = _play(env, planner, episode_seed, start, max_steps)
            if spec_check:
                writer.spec = spec_check.spec_after(episode)
            writer.add(episode)
    return writer.dataset


def _metadata(algorithm: Algorithm, seed: int, settings: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in settings.items() if value is not None}
    budget = given.pop("budget", None)
    limits = asdict(budget) if is_dataclass(type(budget)) else {}
    return {
        "format": _FORMAT,
        "version": _VERSION,
        "libraries": libraries_in_use(),
        "algorithm": str(algorithm),
        "budget": describe({name: limit for name, limit in limits.items() if limit is not None}),
        "seed": seed,
        "settings": describe(given),
    }


def _play(env: Any, planner: Planner, seed: int, start: tuple[Any, Any], max_steps: int | None) -> Trajectory:
    actions = actions_of(planning_space(layers_of(env)))
    # Observations are copied, because an environment may go on writing to an array that it has returned.
    episode, searches = Trajectory(seed, [copy.deepcopy(start[0])]), []
    for step in play_episode(Episode(seed), env, planner, start, None, max_steps):
        search = (_discrete_infos if actions.count else _continuous_infos)(step.result, actions)
        searches.append(search | {"saw_hidden_state": used_hidden_state(step.result)})
        episode.actions.append(step.result.action)
        episode.observations.append(copy.deepcopy(step.observation))
        episode.rewards.append(step.reward)
        episode.terminated, episode.truncated = step.terminated, step.truncated
    # Minari needs an info for each observation, but there is no search from the last one.
    searches.append({name: np.zeros_like(part) for name, part in searches[-1].items()} | {"value": np.nan})
    episode.infos = {name: np.array([search[name] for search in searches]) for name in searches[0]}
    return episode


def _discrete_infos(result: SearchResult, actions: Actions) -> dict[str, Any]:
    policy, mask = np.zeros(actions.count, np.float32), np.zeros(actions.count, np.int8)
    codes = [actions.encode(action) for action in result.actions]
    policy[codes], mask[codes] = result.policy, 1
    return {"policy": policy, "value": result.value, "action_mask": mask}


def _continuous_infos(result: SearchResult, actions: Actions) -> dict[str, Any]:
    """The action that was played comes first, and then the others by falling probability."""
    vectors = np.array([actions.encode(action) for action in result.actions])
    is_played = (vectors == actions.encode(result.action)).all(axis=1)
    kept = np.lexsort((-result.policy, ~is_played))[:_SAMPLES]
    policy = np.zeros(_SAMPLES, np.float32)
    samples = np.zeros((_SAMPLES, vectors.shape[1]), np.float32 if actions.single.all() else np.float64)
    policy[: len(kept)], samples[: len(kept)] = result.policy[kept] / result.policy[kept].sum(), vectors[kept]
    return {"policy": policy, "value": result.value, "sampled_actions": samples}
