"""A person plays an environment in a window, in real time."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from importlib.util import find_spec
from typing import Any

import numpy as np

from mctsplan.cli.common.human import Quit
from mctsplan.cli.common.output import say
from mctsplan.cli.play.display import frame_rate
from mctsplan.cli.play.episodes import Series
from mctsplan.errors import ProblemError
from mctsplan.experiments.episodes import Episode, model_discount, seed_global_generators

_SMOOTH_FPS = 60
_READY_SECONDS, _PAUSE_SECONDS = 3.0, 0.8
_ARROWS = {"K_UP": ("w", 273), "K_DOWN": ("s", 274), "K_RIGHT": ("d", 275), "K_LEFT": ("a", 276)}
"""An arrow key also acts as its letter, and as its code in SDL 1, which Gymnasium's own mappings use."""


def play_by_hand(series: Series, count: int) -> Iterator[Episode]:
    """The episodes, the last of them cut short if the person quits."""
    seed_global_generators(series.seed)
    with closing(series.display.make(series.env_id, series.keywords)) as plain:
        mapping = _mapping_of(series.env_id, plain)
    if not find_spec("pygame"):
        raise ProblemError("--algorithm human needs pygame. Run: pip install 'mctsplan[render]'")
    env = series.display.make(series.env_id, series.keywords | {"render_mode": "rgb_array"})
    with closing(env), closing(_Window(series.env_id, env, mapping)) as window:
        say("mctsplan: the arrow keys stand for W, A, S and D. P pauses, and Esc quits.")
        for seed in range(series.seed, series.seed + count):
            episode = Episode(seed, algorithm="human", simulator="none")
            with suppress(Quit):
                _play_episode(series, episode, env, window)
            if episode.length:
                yield episode
            if window.is_closed:
                return


def _mapping_of(env_id: str, env: Any) -> dict[Any, Any]:
    if not env.has_wrapper_attr("get_keys_to_action") or "rgb_array" not in env.metadata.get(
        "render_modes", ()
    ):
        raise ProblemError(
            f"{env_id} cannot be played by hand: that needs get_keys_to_action() and the render mode "
            "'rgb_array'. Add them, or choose another --algorithm. For a board game, use `mctsplan match`."
        )
    return dict(env.get_wrapper_attr("get_keys_to_action")())


def _play_episode(series: Series, episode: Episode, env: Any, window: "_Window") -> None:
    _, info = env.reset(seed=episode.seed)
    series.display.show(env)
    window.get_ready()
    discount, done = series.settings["discount"] or model_discount(env), False
    while not done:
        before = _lives_and_level(info)
        _, reward, terminated, truncated, info = env.step(window.keys.action())
        series.display.show(env)
        episode.add_step(reward, discount)
        done = terminated or truncated or episode.length == series.max_steps
        lives, level = _lives_and_level(info)
        if done:
            window.show_step()
            window.hold(_PAUSE_SECONDS)
        elif lives < before[0] or level != before[1]:
            window.hold(_PAUSE_SECONDS)
            window.get_ready()
        else:
            window.show_step()


def _lives_and_level(info: dict[str, Any]) -> tuple[Any, Any]:
    return info.get("lives", 0), info.get("level")


class _Keys:
    """Turns key presses into actions. Every press lasts at least one step, however short it was."""

    def __init__(self, mapping: dict[Any, Any], sticky: bool) -> None:
        import pygame

        self._actions = {_codes(keys): action for keys, action in mapping.items()}
        self._mapped_key = {code: code for codes in self._actions for code in codes}
        for arrow, (letter, old_code) in _ARROWS.items():
            synonyms = getattr(pygame, arrow), ord(letter), old_code
            for meant in (code for code in synonyms if self._mapped_key.get(code) == code):
                self._mapped_key = dict.fromkeys(synonyms, meant) | self._mapped_key
        self._sticky, self._idle = sticky, self._actions.get(frozenset(), 0)
        self._held: set[int] = set()
        self.pending: deque[int] = deque(maxlen=2)
        self._last = self._idle

    def press(self, key: int) -> bool:
        """Return whether the key is mapped to an action."""
        if key in self._mapped_key:
            self._held.add(self._mapped_key[key])
            self.pending.append(self._mapped_key[key])
        return key in self._mapped_key

    def release(self, key: int) -> None:
        self._held.discard(self._mapped_key.get(key, key))

    def forget(self) -> None:
        self.pending.clear()
        self._last = self._idle

    def action(self) -> Any:
        fresh = frozenset([self.pending.popleft()] if self.pending else [])
        if self._sticky:
            self._last = self._actions.get(fresh, self._last) if fresh else self._last
            return self._last
        return self._actions.get(fresh | self._held, self._actions.get(fresh, self._idle))


def _codes(keys: Any) -> frozenset[int]:
    several = keys if isinstance(keys, tuple) else (keys,)
    return frozenset(ord(key) if isinstance(key, str) else key for key in several)


class _Window:
    """Shows the environment at its frame rate, and handles the keyboard."""

    def __init__(self, title: str, env: Any, mapping: dict[Any, Any]) -> None:
        import pygame

        self._pygame, self._env, self._clock = pygame, env, pygame.time.Clock()
        with suppress(pygame.error):
            pygame.display.init()
        is_headless = not pygame.display.get_init() or (
            pygame.display.get_driver() in ("dummy", "offscreen") and not os.environ.get("SDL_VIDEODRIVER")
        )
        if is_headless:
            self.close()
            raise ProblemError("--algorithm human needs a display, and none was found. Run it on a desktop.")
        pygame.display.set_caption(title)
        self.keys = _Keys(mapping, bool(env.metadata.get("sticky_keys")))
        self.is_closed = self._paused = False
        self._screen: Any = None
        self._fps = frame_rate(env)
        self._interpolates = env.has_wrapper_attr("render_between")

    def get_ready(self) -> None:
        """Show where play begins, until a key is pressed or a moment has passed."""
        self.keys.forget()
        self._show(self._env.render())
        for _ in range(int(_READY_SECONDS * _SMOOTH_FPS)):
            if not self.keys.pending:
                self._wait(_SMOOTH_FPS)

    def hold(self, seconds: float) -> None:
        for _ in range(int(seconds * _SMOOTH_FPS)):
            self._wait(_SMOOTH_FPS)

    def show_step(self) -> None:
        frames = max(int(_SMOOTH_FPS / self._fps), 1) if self._interpolates else 1
        for frame in range(1, frames):
            self._show(self._env.get_wrapper_attr("render_between")(frame / frames))
            self._wait(frames * self._fps)
        self._show(self._env.render())
        self._wait(frames * self._fps)

    def close(self) -> None:
        self._pygame.display.quit()

    def _show(self, picture: Any) -> None:
        pygame = self._pygame
        surface = pygame.surfarray.make_surface(np.swapaxes(picture, 0, 1))
        if self._screen is None:
            zoom = max(640 // max(surface.get_size()), 1)
            self._screen = pygame.display.set_mode([zoom * side for side in surface.get_size()])
        self._screen.blit(pygame.transform.scale(surface, self._screen.get_size()), (0, 0))
        pygame.display.flip()

    def _wait(self, fps: float) -> None:
        """Wait for the next frame, and for as long as the game is paused."""
        while True:
            self._clock.tick(fps)
            for event in self._pygame.event.get():
                self._handle(event)
            if self.is_closed:
                raise Quit
            if not self._paused:
                return

    def _handle(self, event: Any) -> None:
        pygame = self._pygame
        if event.type == pygame.KEYUP:
            self.keys.release(event.key)
        elif event.type == pygame.KEYDOWN and not self.keys.press(event.key):
            self._paused ^= event.key == pygame.K_p
            self.is_closed |= event.key == pygame.K_ESCAPE
        self.is_closed |= event.type == pygame.QUIT
