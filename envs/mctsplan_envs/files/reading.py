"""From a path to a model: load the file, recognise its format, and hand it to that format's reader."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

from mctsplan import SettingError
from mctsplan_envs.files import boards, job_lists, solomon, taillard, tsplib
from mctsplan_envs.files.encodings import decode
from mctsplan_envs.files.source import Source
from mctsplan_envs.sheets.reading import read_sheet

MOST_BYTES = 300_000_000
"""Room for the largest matrix that a model takes."""

_GZIP = b"\x1f\x8b"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

# The formats with keywords come first: those of bare numbers are told apart only by their shape.
_FORMATS = (
    (tsplib.recognise, tsplib.read),
    (solomon.recognise, solomon.read),
    (taillard.recognise, taillard.read),
    (boards.recognise, boards.read),
    (job_lists.recognise, job_lists.read),
)


def read(
    path: str | os.PathLike[str],
    *,
    instance: str | int | None = None,
    objective: str | None = None,
    capacity: float | None = None,
    vehicles: int | None = None,
    depot: str | int | None = None,
    speed: float | None = None,
    decimal: str | None = None,
    game: str | None = None,
    shop: str | None = None,
    rounding: str | None = None,
    ignore: str | Iterable[str] = (),
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Any:
    """The model of a benchmark file or a spreadsheet, ready for `mctsplan.solve`.

    The options are the flags of `mctsplan solve`; one that does not apply to the file is refused.
    A fault in the file raises a `SettingError` that names its line.
    """
    if not isinstance(path, str | os.PathLike):
        raise SettingError(f"A {type(path).__name__} cannot be read. Give the path of a file.")
    given: dict[str, Any] = {
        "instance": instance,
        "objective": objective,
        "capacity": capacity,
        "vehicles": vehicles,
        "depot": depot,
        "speed": speed,
        "decimal": decimal,
        "game": game,
        "shop": shop,
        "rounding": rounding,
        "ignore": ((ignore,) if isinstance(ignore, str) else tuple(map(str, ignore or ()))) or None,
        "columns": dict(columns or {}) or None,
    }
    options = {name: value for name, value in given.items() if value is not None}
    return read_bytes(os.fspath(path), _load(os.fspath(path)), options, encoding)


def read_bytes(path: str, data: bytes, options: dict[str, Any], encoding: str | None = None) -> Any:
    if data.startswith(_WORKBOOKS):
        return read_sheet(path, data, None, **options)
    text = data.decode(encoding) if encoding else decode(data)
    source = Source(path, text.replace("\r\n", "\n").replace("\r", "\n"))
    _require_instance(source)
    for recognise, read_format in _FORMATS:
        if recognise(source):
            del data, text  # two more copies of what may be a large matrix
            return read_format(source, options)
    if "game" in options and boards.is_grid(source):
        return boards.read(source, options)
    return read_sheet(path, data, text, **options)


def _load(path: str) -> bytes:
    if os.path.isdir(path):
        raise SettingError(f"{path} is a folder. Give one of the files in it.")
    try:
        with open(path, "rb") as file:
            _require_size(path, os.fstat(file.fileno()).st_size)
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file
            data = io.BytesIO()
            while data.write(stream.read(1 << 20)):  # a pipe or an archive does not tell its size
                _require_size(path, data.tell())
            return data.getvalue()
    except FileNotFoundError:
        raise SettingError(f"{path} does not exist. Give its path from the working directory.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise SettingError(f"{path} is a damaged or cut-off gzip file. Copy it again.") from None
    except OSError as error:
        raise SettingError(
            f"{path} cannot be read ({error.strerror}). Check its permissions, or close it elsewhere."
        ) from None


def _require_size(path: str, size: int) -> None:
    if size > MOST_BYTES:
        raise SettingError(
            f"{path} is beyond the limit of {MOST_BYTES // 10**6} MB. Solve the problem in parts."
        )


def _require_instance(source: Source) -> None:
    if not source.text or source.text.isspace():
        raise source.end.error("the file is empty. Save or copy it again.")
    if not source.head and source.text.startswith(("#+", "# ")):
        raise source.end.error("the file holds only comments. If it was cut off, copy it again.")
    if re.match(r"\s*Route #1 ?:", source.text):
        raise source.head[0].error("this is a solution, not an instance. Give the file that it solves.")
