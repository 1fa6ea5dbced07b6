"""Models and normalisers from their files, with the global generators left as they were."""

import json
import os
import pickle
import zipfile
from pathlib import Path
from typing import Any

import stable_baselines3 as sb3
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.save_util import json_to_data
from stable_baselines3.common.vec_env import VecNormalize

from mctsplan.adapters.libraries.sb3.networks import stock_policy_of
from mctsplan.errors import ProblemError, SettingError
from mctsplan.notices import notify

# In place of what only training needs. The seed would reseed every global generator, the buffer can take
# gigabytes, and schedules are pickled code, which may not load in another version of Python.
_UNTRAINABLE: dict[str, Any] = {
    **dict.fromkeys(["seed", "replay_buffer_class", "lr_schedule", "clip_range_vf", "action_noise"]),
    "buffer_size": 2,
    "replay_buffer_kwargs": {},
    "learning_rate": 0.0,
    "clip_range": 0.0,
    "verbose": 0,
}


def as_model(model: Any) -> Any:
    if isinstance(model, str | os.PathLike):
        return _load_model(Path(model))
    if not isinstance(model, BaseAlgorithm):
        raise SettingError(
            f"An object of type {type(model).__name__} is not a Stable-Baselines3 model. "
            "Pass the model, such as PPO(...), or the path of its .zip."
        )
    return model


def _load_model(path: Path) -> Any:
    found = next((one for one in (path, Path(f"{path}.zip")) if one.is_file()), None)
    if found is None:
        raise SettingError(f"There is no file {path}. Give the path of a .zip that model.save() wrote.")
    try:
        algorithm = _loader(_policy_class(found))
        with torch.random.fork_rng(devices=[]):  # new layers draw their first weights
            return algorithm.load(found, device="cpu", custom_objects=_UNTRAINABLE)
    except ModuleNotFoundError as error:
        raise ProblemError(
            f"{found} needs the module {error.name}, which cannot be imported. Install it."
        ) from error


def _policy_class(path: Path) -> type:
    try:
        with zipfile.ZipFile(path) as archive:
            entry = json.loads(archive.read("data"))["policy_class"]
        return json_to_data(json.dumps({"class": entry}))["class"]
    except (zipfile.BadZipFile, KeyError, ValueError):
        raise SettingError(
            f"{path} is not a Stable-Baselines3 model. Give a .zip that model.save() wrote."
        ) from None


def _loader(policy_class: type) -> Any:
    """A file names its policy and not its algorithm. Algorithms that share a policy load alike."""
    family = stock_policy_of(policy_class)
    if family == "MaskableActorCriticPolicy":
        from sb3_contrib import MaskablePPO

        return MaskablePPO
    loaders = {"ActorCriticPolicy": sb3.A2C, "DQNPolicy": sb3.DQN, "SACPolicy": sb3.SAC, "TD3Policy": sb3.TD3}
    return loaders[family]


def normalizer_for(model: Any, given: Any) -> Any:
    normalizer = model.get_vec_normalize_env() if given is None else _as_normalizer(given)
    if normalizer is None:
        if isinstance(model, OnPolicyAlgorithm) and model._last_original_obs is not None:
            notify(
                "The model was trained under VecNormalize, and no normalizer was given. Its actions and "
                "values are wrong without one: from_sb3(model, normalizer)."
            )
    elif not (normalizer.norm_reward or normalizer.training):
        notify(
            "The normalizer has norm_reward=False, so the model's values are not rescaled. If rewards were "
            "normalised in training, call from_sb3 before you switch that off."
        )
    return normalizer


def _as_normalizer(given: Any) -> Any:
    normalizer, name = given, f"An object of type {type(given).__name__}"
    if isinstance(given, str | os.PathLike):
        name = str(given)
        if not Path(given).is_file():
            raise SettingError(f"There is no file {name}. Give the path that VecNormalize.save() wrote to.")
        try:
            normalizer = pickle.loads(Path(given).read_bytes())
        except (pickle.UnpicklingError, EOFError, ValueError, LookupError, ImportError, AttributeError):
            normalizer = None
    if not isinstance(normalizer, VecNormalize):
        raise SettingError(f"{name} is not a VecNormalize. Give one, or a file that its save() wrote.")
    return normalizer
