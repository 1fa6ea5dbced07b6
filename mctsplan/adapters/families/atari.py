"""Atari: a private emulator, whose sticky actions are drawn here.

The emulator's own generator cannot be reseeded without reloading the game, and its saved states omit
the action that would stick.
"""

from collections.abc import Collection
from typing import Any

from mctsplan.adapters.families.family import Engine, Family
from mctsplan.adapters.state.digests import digest
from mctsplan.adapters.state.randomness import Streams

_NOTHING = (0, 1.0)
_LONGEST_STEP = 16
"""Frames from the root within which the next decision is expected."""
_SETTLING = 8
"""Frames after which a held action has taken over from the one before, all but surely."""


class Atari(Family):
    known = True
    repeats = False
    probe_steps = 200
    state = ()
    reveals = "the console's memory, beyond what is on the screen"

    def engine(self, core: Any, streams: Streams, mentioned: Collection[str]) -> Engine:
        return Emulator(streams)

    def finished(self, core: Any) -> bool:
        return bool(core.ale.game_over())


class Emulator(Engine):
    """Stands in for the `ALEInterface` of a private copy."""

    method = "a private copy, with the emulator's state"
    snapshot_bytes = 16_000

    def __init__(self, streams: Streams) -> None:
        self._streams = streams
        self._ale: Any = None
        self._held: Any = _NOTHING
        self._root_frame = 0
        self._held_at: dict[bytes, Any] = {}
        """The action held in each state met near the root. One of them will be the next live state."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._ale, name)

    def follow(self, core: Any) -> dict[int, Any]:
        live = core.ale
        self._stickiness = live.getFloat("repeat_action_probability")
        self._sticky = self._stickiness > 0
        frames = live.getInt("max_num_frames_per_episode")
        rules = digest([core._game, core._game_mode, core._game_difficulty, self._stickiness, frames])
        if self._ale is None or rules != self.rules:
            self.rules = rules
            self._load(core, frames)
        state = live.cloneState(include_rng=self._streams.foresight)
        self.observation = core._get_obs()  # a restored emulator shows its old screen until it steps
        self._root_frame = live.getEpisodeFrameNumber()
        held = self._held_at.get(_fingerprint(live), _NOTHING)
        self._held_at = {_fingerprint(live): held}
        self.restore((state, held))
        return {id(live): self}

    def _load(self, core: Any, frames: int) -> None:
        from ale_py import roms

        self._ale = ale = type(core.ale)()
        ale.setFloat("repeat_action_probability", self._stickiness if self._streams.foresight else 0.0)
        ale.setInt("max_num_frames_per_episode", frames)
        ale.setInt("random_seed", 0)
        ale.setBool("sound_obs", core.sound_obs)
        ale.loadROM(roms.get_rom_path(core._game))
        if core._game_mode is not None:
            ale.setMode(core._game_mode)
        if core._game_difficulty is not None:
            ale.setDifficulty(core._game_difficulty)
        ale.reset_game()

    def is_random(self) -> bool:
        return self._sticky

    def act(self, action: Any, strength: float = 1.0) -> int:
        drawn_here = self._sticky and not self._streams.foresight
        sticks = drawn_here and self._streams.unwatched.random() < self._stickiness
        if not sticks:
            self._held = action, strength
        reward: int = self._ale.act(*self._held)
        if (
            self._sticky
            and not sticks
            and self._ale.getEpisodeFrameNumber() <= self._root_frame + _LONGEST_STEP
        ):
            self._held_at.setdefault(_fingerprint(self._ale), self._held)
        return reward

    def save(self) -> Any:
        return self._ale.cloneState(include_rng=self._streams.foresight), self._held

    def restore(self, saved: Any) -> None:
        state, self._held = saved
        if self._sticky and self._streams.foresight:  # playing is the only way to set the held action
            self._ale.restoreState(state)
            for _ in range(_SETTLING):
                self._ale.act(*self._held)
        self._ale.restoreState(state)

    def outline(self) -> Any:
        return _fingerprint(self._ale, self._streams.foresight and self._sticky)


def _fingerprint(ale: Any, with_generator: bool = False) -> bytes:
    return digest(ale.cloneState(include_rng=with_generator).serialize()).to_bytes(8, "little", signed=True)
