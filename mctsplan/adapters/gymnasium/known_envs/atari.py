"""Atari: a private emulator, whose sticky actions are drawn here.

The emulator's own generator cannot be reseeded without reloading the game, and its saved states omit
the action that would stick.
"""

from typing import Any

from mctsplan.adapters.gymnasium.known_envs import atari_settings
from mctsplan.adapters.gymnasium.known_envs.profile import EnvProfile, NativeState
from mctsplan.adapters.python_state.digests import digest
from mctsplan.adapters.python_state.random_streams import RandomStreams

_NOTHING = (0, 1.0)
_MOST_REWARD = 2**31 - 1
_LONGEST_STEP = 16
"""Frames from the root within which the next decision is expected."""
_SETTLING = 8
"""Frames after which a repeated action has almost surely replaced a sticky one."""


class Atari(EnvProfile):
    known = True
    repeats = False
    probe_steps = 200
    state = ()
    reveals = "the console's memory, beyond what is on the screen"

    def native_state(self, layers: list[Any], streams: RandomStreams, library_only: bool) -> NativeState:
        return Emulator(streams)

    def finished(self, core: Any) -> bool:
        return bool(core.ale.game_over())


class Emulator(NativeState):
    """Stands in for the `ALEInterface` of a private copy."""

    method = "a private copy, with the emulator's state"
    snapshot_bytes = 16_000

    def __init__(self, streams: RandomStreams) -> None:
        self._streams = streams
        self._ale: Any = None
        self._settings: atari_settings.Settings = {}
        self._held: list[Any] = [_NOTHING]
        """The action that would stick, or all the candidates if it is not known."""
        self._root_frame = 0
        self._held_at: dict[bytes, list[Any]] = {}
        """`_held` for each state met near the root. One of them will be the next live state."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._ale, name)

    def follow(self, core: Any) -> dict[int, Any]:
        live = core.ale
        if (settings := atari_settings.settings_of(live)) != self._settings:
            if settings != (earlier := self._settings or atari_settings.constructed_settings(core)):
                atari_settings.require_in_effect(live, settings, earlier)
            self._load(live, settings)
        state = live.cloneState(include_rng=self._streams.foresight)
        self.rules = digest([settings, state.getCurrentMode(), state.getDifficulty()])
        self.observation = core._get_obs()  # a restored emulator shows its old screen until it steps
        self._root_frame = live.getEpisodeFrameNumber()
        possible = [(action, 1.0) for action in core._action_set] if self._root_frame else [_NOTHING]
        held = self._held_at.get(_fingerprint(live), possible)
        self._held_at = {_fingerprint(live): held}
        self.restore((state, held))
        return {id(live): self}

    def _load(self, live: Any, settings: atari_settings.Settings) -> None:
        """The private emulator plays one frame at a time, since an action may stick in each."""
        self._stickiness = settings["repeat_action_probability"]
        self._sticky = self._stickiness > 0
        own = {"repeat_action_probability": self._stickiness if self._streams.foresight else 0.0}
        own |= {"frame_skip": 1, "reward_min": -_MOST_REWARD, "reward_max": _MOST_REWARD}
        self._ale, self._settings = atari_settings.loaded(live, settings | own), settings

    def is_random(self) -> bool:
        return self._sticky

    def act(self, action: Any, strength: float = 1.0) -> int:
        settings, reward = self._settings, 0
        for _ in range(max(settings["frame_skip"], 1)):
            reward += self._play_frame((action, strength))
        return int(min(max(reward, settings["reward_min"]), settings["reward_max"]))

    def _play_frame(self, wanted: Any) -> int:
        rng, drawn_here = self._streams.unwatched, self._sticky and not self._streams.foresight
        sticks = drawn_here and rng.random() < self._stickiness
        played = self._held[int(rng.random() * len(self._held))] if sticks else wanted
        self._held = [played]
        reward: int = self._ale.act(*played)
        if self._sticky and self._ale.getEpisodeFrameNumber() <= self._root_frame + _LONGEST_STEP:
            fingerprint = _fingerprint(self._ale)
            if played not in (known := self._held_at.get(fingerprint, [])):
                self._held_at[fingerprint] = [*known, played]
        return reward

    def save(self) -> Any:
        return self._ale.cloneState(include_rng=self._streams.foresight), self._held

    def restore(self, saved: Any) -> None:
        state, self._held = saved
        if self._sticky and self._streams.foresight:  # playing is the only way to set the held action
            self._ale.restoreState(state)
            for _ in range(_SETTLING):
                self._ale.act(*self._held[0])
        self._ale.restoreState(state)

    def outline(self) -> Any:
        return _fingerprint(self._ale, self._streams.foresight and self._sticky)


def _fingerprint(ale: Any, with_generator: bool = False) -> bytes:
    return digest(ale.cloneState(include_rng=with_generator).serialize()).to_bytes(8, "little", signed=True)
