"""The settings of an Atari emulator, which it reads when a game is loaded and never again."""

import os
from typing import Any

from mctsplan.adapters.python_state.digests import digest
from mctsplan.errors import SnapshotError

Settings = dict[str, Any]

_NAMES = {
    "Int": (
        *("frame_skip", "max_num_frames", "max_num_frames_per_episode"),
        *("paddle_min", "paddle_max", "reward_min", "reward_max"),
    ),
    "Bool": ("color_averaging", "truncate_on_loss_of_life", "sound_obs"),
    "Float": ("repeat_action_probability",),
    "String": ("cpu", "palette", "rom_file"),
}
_COMPARED_STEPS, _SETTLING = 3_000, 64


def settings_of(ale: Any) -> Settings:
    return {name: getattr(ale, f"get{kind}")(name) for kind, names in _NAMES.items() for name in names}


def loaded(like: Any, settings: Settings) -> Any:
    """Another emulator, with the game loaded."""
    ale = _with(like, settings)
    ale.setInt("random_seed", 0)
    ale.loadROM(settings["rom_file"])
    return ale


def _with(like: Any, settings: Settings) -> Any:
    ale = type(like)()
    for kind, names in _NAMES.items():
        for name in settings.keys() & names:
            getattr(ale, f"set{kind}")(name, settings[name])
    return ale


def constructed_settings(core: Any) -> Settings:
    """The settings that an environment's constructor has put into effect."""
    given = {
        name: value for name, value in getattr(core, "_ezpickle_kwargs", {}).items() if value is not None
    }
    return settings_of(_with(core.ale, given | {"rom_file": core.ale.getString("rom_file")}))


def require_in_effect(live: Any, settings: Settings, earlier: Settings) -> None:
    """Raise unless the live emulator plays like a new one with the settings that it reports."""
    changed = ", ".join(f"{name}={value!r}" for name, value in settings.items() if value != earlier[name])
    if not hasattr(os, "fork") or live.getBool("display_screen"):
        raise SnapshotError(
            f"The emulator was given {changed} after the environment was made, and whether that has taken "
            "effect cannot be tested on Windows or with a window open. Use gymnasium.make's arguments."
        )
    state = live.cloneState(include_rng=True)
    expected = _play(loaded(live, settings), state)
    child = os.fork()  # playing would change the live emulator's screen and held action for good
    if child == 0:
        is_same = False
        try:
            is_same = _play(live, state) == expected
        finally:
            os._exit(0 if is_same else 1)
    if os.waitpid(child, 0)[1]:
        raise SnapshotError(
            f"The emulator was given {changed}, but does not play so: it reads its settings only when the "
            "game is loaded. Call env.reset(seed=...), which loads it again, or undo the change."
        )


def _play(ale: Any, state: Any) -> int:
    actions, seen = ale.getMinimalActionSet(), []
    ale.restoreState(state)
    for _ in range(_SETTLING):  # a state holds neither the screen nor the held action
        ale.act(actions[0])
    ale.restoreState(state)
    for step in range(_COMPARED_STEPS):
        reward = ale.act(actions[step // 3 % len(actions)])
        screen = ale.getScreenRGB() if step % 50 == 49 else None
        seen.append(digest([reward, ale.getEpisodeFrameNumber(), ale.game_truncated(), ale.getRAM(), screen]))
        if ale.game_over():
            break
    return digest(seen)
