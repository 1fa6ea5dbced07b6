"""The vector wrappers that a model was trained under. They are applied too, or the model is refused."""

import os
import pickle
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common import vec_env
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.vec_env import VecEnvWrapper, VecNormalize

from mctsplan.adapters.sb3.raw_observations import is_raw
from mctsplan.errors import SettingError

# The last three change the observation's shape, so an environment without their effect fails the check of
# the spaces.
_KNOWN = (
    *(VecEnvWrapper, VecNormalize, vec_env.VecMonitor, vec_env.VecCheckNan, vec_env.VecVideoRecorder),
    *(vec_env.VecTransposeImage, vec_env.VecFrameStack, vec_env.VecExtractDictObs),
)
_STEPS = {"reset", "step", "step_async", "step_wait", "normalize_obs", "_normalize_obs"}
_REMEDY = (
    "Give the VecNormalize, or the file that its save() wrote, as normalizer: from_sb3(model, normalizer), "
    "that key of a contender, or --normalizer. If there was none, give False."
)


def normalizer_for(model: Any, given: Any) -> VecNormalize | None:
    """`given` is a `VecNormalize`, its path, False for none, or None for the model's own."""
    own = [wrapper for wrapper in wrappers_of(model) if isinstance(wrapper, VecNormalize)]
    if len(own) > 1:
        raise SettingError(f"The model's environment has {len(own)} of VecNormalize. Train it under one.")
    normalizer = (
        None if given is False else next(iter(own), None) if given is None else read_normalizer(given)
    )
    for wrapper in [*wrappers_of(model), *filter(None, [normalizer])]:
        _require_known(wrapper)
    if normalizer is not None:
        _require_statistics(model, normalizer)
    elif given is None and (doubt := _doubt_about_observations(model)):
        raise SettingError(f"{doubt}, and its actions would be wrong without that. {_REMEDY}")
    return normalizer


def doubt_about_rewards(model: Any, given: Any, normalizer: VecNormalize | None) -> str | None:
    """Why the units of the model's values are unknown, if they are."""
    if normalizer is None:
        is_lost = given is None and _shows_normalizer(model)
        return (
            f"The model was trained under VecNormalize, which scales its values. {_REMEDY}" * is_lost or None
        )
    if normalizer.norm_reward or normalizer.training:
        return None
    return (
        "The normalizer has training=False and norm_reward=False, as for evaluation, so it does not tell "
        "whether the critic learned scaled rewards. Set training=True, and norm_reward as it was in "
        "training. Nothing here updates the normalizer."
    )


def wrappers_of(model: Any) -> list[Any]:
    found, env = [], model.env
    while isinstance(env, VecEnvWrapper):
        found.append(env)
        env = env.venv
    return found


def _require_known(wrapper: Any) -> None:
    for cls in type(wrapper).__mro__:
        if cls not in (*_KNOWN, vec_env.VecEnv) and not _STEPS.isdisjoint(vars(cls)):
            raise SettingError(
                f"The model's environment is under {cls.__name__}, which may change what the model sees or "
                "does, and cannot be applied here. Give the same effect to the environment by a Gymnasium "
                "wrapper, if it has any, and give the .zip of the model."
            )


def _require_statistics(model: Any, normalizer: Any) -> None:
    statistics = normalizer.obs_rms if normalizer.norm_obs else {}
    parts = statistics.values() if isinstance(statistics, dict) else [statistics]
    if model.num_timesteps and any(part.count < 1 for part in parts):
        raise SettingError(
            f"The VecNormalize has seen no observations, so it is not that of the model's training. {_REMEDY}"
        )


def _shows_normalizer(model: Any) -> bool:
    """Whether a model without its `VecNormalize` still has a sure sign of one."""
    raw, seen = model._last_original_obs, model._last_obs
    if raw is None or not isinstance(model, OffPolicyAlgorithm):
        return raw is not None  # only a VecNormalize sets it
    if seen is None or _was_trained_here(model):
        return False
    parts = _float_parts(model)
    return bool(parts) and all(np.array_equal(_part(raw, key), _part(seen, key)) for key in parts)


def _doubt_about_observations(model: Any) -> str | None:
    raw, seen, parts = model._last_original_obs, model._last_obs, _float_parts(model)
    if raw is None or not parts:
        return None
    if not isinstance(model, OffPolicyAlgorithm):
        return "The model was trained under VecNormalize"
    if _was_trained_here(model) or (
        seen is not None
        and all(is_raw(_part(seen, key), _part(raw, key), space) for key, space in parts.items())
    ):
        return None
    return "The model may have been trained under VecNormalize, which an off-policy model does not record"


def _was_trained_here(model: Any) -> bool:
    """In its present environment. Loading and `set_env` clear the last observation."""
    return model.env is not None and model._last_obs is not None and bool(model.replay_buffer.size())


def _float_parts(model: Any) -> dict[str | None, spaces.Box]:
    """The parts of the observation that a `VecNormalize` can have changed. It leaves no image an image."""
    space = model.observation_space
    parts: dict[Any, Any] = dict(space.spaces) if isinstance(space, spaces.Dict) else {None: space}
    return {
        key: part for key, part in parts.items() if isinstance(part, spaces.Box) and not is_image_space(part)
    }


def _part(observations: Any, key: str | None) -> Any:
    return observations if key is None else observations[key]


def read_normalizer(given: Any) -> VecNormalize:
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
