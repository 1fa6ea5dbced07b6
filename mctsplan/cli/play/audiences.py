"""Showing episodes: in a window, as text, or in a video."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TextIO

import gymnasium

from mctsplan.cli.common.problems import make_playable
from mctsplan.cli.play.episodes import Audience
from mctsplan.cli.play.video import Video, recording
from mctsplan.errors import ProblemError, SettingError

_USUAL_FPS = 30


class _Watching(Audience):
    def __init__(self, mode: str, show: Callable[[Any], None] = lambda env: None) -> None:
        self._mode, self._show = mode, show

    def make(self, env_id: str, keywords: dict[str, Any]) -> Any:
        return make_playable(env_id, keywords | {"render_mode": self._mode})

    def see(self, env: Any) -> None:
        self._show(env)


class _WatchingFrames(Audience):
    """A window for an environment that draws pictures but opens none."""

    def make(self, env_id: str, keywords: dict[str, Any]) -> Any:
        return gymnasium.wrappers.HumanRendering(
            make_playable(env_id, keywords | {"render_mode": "rgb_array"})
        )


@contextmanager
def audience_for(
    env_id: str, keywords: dict[str, Any], render: bool, video: Path | None, text: TextIO
) -> Iterator[Audience]:
    """The audience that `--render` or `--video` asks for. Text is drawn on `text`."""
    if render and video:
        raise SettingError("--render and --video cannot be combined. Give one of them.")
    try:
        if video:
            with recording(video) as film:
                yield _filming(env_id, _render_modes(env_id, keywords), film)
        else:
            yield _viewing(env_id, _render_modes(env_id, keywords), text) if render else Audience()
    except gymnasium.error.DependencyNotInstalled as error:
        if find_spec("pygame"):
            raise ProblemError(f"{env_id} needs a package that is not installed: {error}") from None
        raise ProblemError(f"Drawing {env_id} needs pygame. Run: pip install 'mctsplan[render]'") from None


def frame_rate(env: Any) -> float:
    return float(env.metadata.get("render_fps") or _USUAL_FPS)


def _render_modes(env_id: str, keywords: dict[str, Any]) -> list[str]:
    with closing(make_playable(env_id, keywords)) as env:
        return list(env.metadata.get("render_modes", ()))


def _filming(env_id: str, modes: list[str], film: Video) -> Audience:
    if "rgb_array" not in modes:
        raise ProblemError(
            f"{env_id} cannot be filmed: its render modes are {modes}, and a video needs 'rgb_array'. "
            "Leave out --video."
        )
    return _Watching("rgb_array", lambda env: film.add(env.render(), frame_rate(env)))


def _viewing(env_id: str, modes: list[str], text: TextIO) -> Audience:
    if "human" in modes:
        return _Watching("human")
    if "rgb_array" in modes and (find_spec("pygame") or "ansi" not in modes):
        return _WatchingFrames()
    if "ansi" in modes:
        return _Watching("ansi", lambda env: print(env.render(), end="\n\n", file=text, flush=True))
    raise ProblemError(
        f"{env_id} cannot be shown: its render modes are {modes}, and none is 'human', 'rgb_array' or "
        "'ansi'. Leave out --render."
    )
