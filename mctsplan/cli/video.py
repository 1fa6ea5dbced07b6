"""Writing frames to an mp4 or gif file, which appears whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from mctsplan.errors import ProblemError, SettingError

# Frames stream through imageio's ffmpeg, since its own gif writer keeps them all in memory.
_ENCODINGS: dict[str, dict[str, Any]] = {
    ".mp4": {
        "codec": "libx264",
        "output_params": ["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2"],
    },  # even sides only
    ".gif": {
        "codec": "gif",
        "pix_fmt_out": "pal8",
        "quality": None,
        "output_params": ["-vf", "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1"],
    },
}


class Video:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer: Any = None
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
        self._writer.send(np.ascontiguousarray(frame))

    def close(self) -> None:
        if self._writer:
            self._writer.close()


@contextmanager
def recording(path: Path) -> Iterator[Video]:
    if path.suffix.lower() not in _ENCODINGS or path.is_dir():
        raise SettingError(f"--video {path} is not valid. Give a file name that ends in .mp4 or .gif.")
    if not path.parent.is_dir():
        raise SettingError(f"--video {path}: the folder {path.parent} does not exist. Create it first.")
    if not find_spec("imageio_ffmpeg"):
        raise ProblemError(
            "--video needs a package that is not installed. Run: pip install 'mctsplan[video]'"
        )
    try:
        drafts = tempfile.TemporaryDirectory(prefix=".mctsplan-", dir=path.parent.resolve())
    except OSError as error:
        raise SettingError(
            f"--video {path} cannot be written ({error.strerror}). Choose another folder."
        ) from None
    with drafts as folder:
        draft = Path(folder, f"draft{path.suffix}")
        video = Video(draft)
        try:
            yield video
        finally:
            video.close()
        draft.replace(path)
