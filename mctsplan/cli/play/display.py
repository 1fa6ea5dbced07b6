"""Showing episodes: in a window, as text, or in a video."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TextIO

import gymnasium

from mctsplan.cli.common.problems import make_playable
from mctsplan.cli.play.video import Video, recording
from mctsplan.errors import ProblemError, SettingError

_DEFAULT_FPS = 30


@dataclass(frozen=True)
class Display:
    """How episodes are shown. By default they are not."""

    render_mode: str | None = None
    show: Callable[[Any], None] = lambda env: None
    """Called with the environment after each reset and step."""
    adds_window: bool = False
    """For an environment that draws pictures but opens no window of its own."""

    def make(self, env_id: str, keywords: dict[str, Any]) -> Any:
        env = make_playable(
            env_id, keywords | {"render_mode": self.render_mode} if self.render_mode else keywords
        )
        return gymnasium.wrappers.HumanRendering(env) if self.adds_window else env


@contextmanager
def display_for(
    env_id: str, keywords: dict[str, Any], render: bool, video: Path | None, text: TextIO
) -> Iterator[Display]:
    """The display that `--render` or `--video` asks for. Text rendering goes to `text`."""
    if render and video:
        raise SettingError("--render and --video cannot be combined. Give one of them.")
    try:
        if video:
            with recording(video) as writer:
                yield _video_display(env_id, _render_modes(env_id, keywords), writer)
        else:
            yield _live_display(env_id, _render_modes(env_id, keywords), text) if render else Display()
    except gymnasium.error.DependencyNotInstalled as error:
        if find_spec("pygame"):
            raise ProblemError(f"{env_id} needs a package that is not installed: {error}") from None
        raise ProblemError(f"Drawing {env_id} needs pygame. Run: pip install 'mctsplan[render]'") from None


def frame_rate(env: Any) -> float:
    return float(env.metadata.get("render_fps") or _DEFAULT_FPS)


def _render_modes(env_id: str, keywords: dict[str, Any]) -> list[str]:
    with closing(make_playable(env_id, keywords)) as env:
        return list(env.metadata.get("render_modes", ()))


def _video_display(env_id: str, modes: list[str], writer: Video) -> Display:
    if "rgb_array" not in modes:
        raise ProblemError(
            f"{env_id} cannot be filmed: its render modes are {modes}, and a video needs 'rgb_array'. "
            "Leave out --video."
        )
    return Display("rgb_array", lambda env: writer.add(env.render(), frame_rate(env)))


def _live_display(env_id: str, modes: list[str], text: TextIO) -> Display:
    if "human" in modes:
        return Display("human")
    if "rgb_array" in modes and (find_spec("pygame") or "ansi" not in modes):
        return Display("rgb_array", adds_window=True)
    if "ansi" in modes:
        return Display("ansi", lambda env: print(env.render(), end="\n\n", file=text, flush=True))
    raise ProblemError(
        f"{env_id} cannot be shown: its render modes are {modes}, and none is 'human', 'rgb_array' or "
        "'ansi'. Leave out --render."
    )
