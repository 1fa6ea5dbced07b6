"""Writing frames to an mp4 or gif file, which appears whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from mctsplan.errors import ProblemError, SettingError
from mctsplan.saving import require_writable, target_of

_UNWRITTEN = "ffmpeg could not write the video. Check that its disk has room, or leave out --video."
_EVEN_SIDES = "pad=ceil(iw/2)*2:ceil(ih/2)*2"
_OWN_PALETTE = "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1"

# Frames stream through imageio's ffmpeg, since its own gif writer keeps them all in memory.
_ENCODINGS: dict[str, dict[str, Any]] = {
    ".mp4": {"codec": "libx264", "output_params": ["-vf", _EVEN_SIDES]},
    ".gif": {
        "codec": "gif",
        "pix_fmt_out": "pal8",
        "quality": None,
        # Whole frames: ffmpeg would take equal palette indices for equal colours, and drop changes.
        "output_params": ["-vf", _OWN_PALETTE, "-gifflags", "0"],
    },
}


class Video:
    """Streams frames to ffmpeg."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer: Any = None
        self._frames = 0
        self._shape: tuple[int, ...] = ()

    def add(self, picture: Any, fps: float) -> None:
        frame = np.asarray(picture)
        self._shape = self._shape or (*frame.shape[:2], 3)
        if frame.ndim != 3 or frame.shape != self._shape or frame.dtype != np.uint8:
            raise ProblemError(
                f"render() gave {frame.dtype} in the shape {frame.shape}. A video needs uint8 arrays of one "
                "shape, (height, width, 3): correct render(), or leave out --video."
            )
        if self._writer is None:
            import imageio_ffmpeg

            size, encoding = (frame.shape[1], frame.shape[0]), _ENCODINGS[self._path.suffix.lower()]
            self._writer = imageio_ffmpeg.write_frames(
                self._path, size, fps=fps, macro_block_size=1, ffmpeg_log_level="error", **encoding
            )
            self._writer.send(None)
        try:
            self._writer.send(np.ascontiguousarray(frame))
        except OSError:
            raise ProblemError(_UNWRITTEN) from None
        self._frames += 1

    def require_whole(self) -> None:
        """Count the file's frames, because imageio does not report whether ffmpeg succeeded."""
        import imageio_ffmpeg

        with suppress(RuntimeError):
            if imageio_ffmpeg.count_frames_and_secs(self._path)[0] == self._frames:
                return
        raise ProblemError(_UNWRITTEN)

    def close(self) -> None:
        if self._writer:
            self._writer.close()


@contextmanager
def recording(path: Path) -> Iterator[Video]:
    if path.suffix.lower() not in _ENCODINGS:
        raise SettingError(f"--video {path} is not valid. Give a file name that ends in .mp4 or .gif.")
    require_writable([path])
    if not find_spec("imageio_ffmpeg"):
        raise ProblemError(
            "--video needs a package that is not installed. Run: pip install 'mctsplan[video]'"
        )
    target = target_of(path)
    with tempfile.TemporaryDirectory(prefix=".mctsplan-", dir=target.parent) as folder:
        draft = Path(folder, f"draft{path.suffix}")
        video = Video(draft)
        try:
            yield video
        finally:
            video.close()
        video.require_whole()
        draft.replace(target)
