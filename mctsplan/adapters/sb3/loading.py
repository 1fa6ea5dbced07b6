"""Models from their files, with the global generators left as they were."""

import json
import os
import zipfile
from importlib import import_module
from pathlib import Path
from typing import Any

import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.save_util import json_to_data

from mctsplan.errors import ProblemError, SettingError

# In place of what only training needs. The seed would reseed every global generator, the buffer can take
# gigabytes, and schedules are pickled code, which may not load in another version of Python.
_UNTRAINABLE: dict[str, Any] = {
    **dict.fromkeys(["seed", "replay_buffer_class", "lr_schedule", "clip_range_vf", "action_noise"]),
    "buffer_size": 2,
    "replay_buffer_kwargs": {},
    "learning_rate": 0.0,
    "clip_range": 0.0,
    "verbose": 0,
    "delta_std_schedule": None,
    "delta_std": 0.0,
}
_ALGORITHMS = {
    "stable_baselines3": {
        "ActorCriticPolicy": "A2C",
        "DQNPolicy": "DQN",
        "SACPolicy": "SAC",
        "TD3Policy": "TD3",
    },
    "sb3_contrib": {
        "MaskableActorCriticPolicy": "MaskablePPO",
        "RecurrentActorCriticPolicy": "RecurrentPPO",
        "QRDQNPolicy": "QRDQN",
        "TQCPolicy": "TQC",
        "CrossQPolicy": "CrossQ",
        "ARSPolicy": "ARS",
    },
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
    for cls in policy_class.__mro__:
        package = cls.__module__.partition(".")[0]
        if algorithm := _ALGORITHMS.get(package, {}).get(cls.__name__):
            return getattr(import_module(package), algorithm)
    raise SettingError(
        f"{policy_class.__name__} is not a policy of an algorithm of Stable-Baselines3 or sb3-contrib. "
        "Load the model yourself, and give that."
    )
