"""From a path to a model: load the file, recognise its format, and hand it to that format's reader."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from mctsplan import SettingError
from mctsplan_envs.common.errors import InstanceError
from mctsplan_envs.files import boards, job_lists, other_problems, solomon, taillard, tsplib
from mctsplan_envs.files.source import Source
from mctsplan_envs.files.text import decode, likeliest_encoding
from mctsplan_envs.places.instance import require_rounding
from mctsplan_envs.routing.rules import Routing
from mctsplan_envs.sheets.reading import read_sheet
from mctsplan_envs.shop.flow import FlowShop
from mctsplan_envs.shop.open import OpenShop
from mctsplan_envs.shop.rules import JobShop
from mctsplan_envs.tsp.rules import TSP

MOST_BYTES = 300_000_000
"""Room for the largest matrix that a model takes."""

_GZIP = b"\x1f\x8b"
_DOCUMENTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF")
_NOT_TEXT = "Give the right --encoding. If it is neither text nor an .xlsx workbook, save it as .xlsx or CSV."
_SHOPS = {"job": JobShop, "flow": FlowShop, "open": OpenShop}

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
    A fault in the file raises a `SettingError` that names its line. The model's `ignored` and `assumed`
    say what played no part and what was taken for granted.
    """
    if not isinstance(path, str | os.PathLike):
        raise SettingError(f"A {type(path).__name__} cannot be read. Give the path of a file.")
    if shop not in (None, *_SHOPS):
        raise SettingError(f"--shop {shop} is not known. Choose from: {', '.join(_SHOPS)}.")
    if not isinstance(columns, Mapping | None):
        raise SettingError(
            f'columns={columns!r} is not valid. Give a dict, such as {{"duration": "Run time"}}.'
        )
    if not isinstance(ignore, Iterable | None):
        raise SettingError(f"ignore={ignore!r} is not valid. Give a list of names.")
    require_rounding(rounding)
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
    if not data.startswith(_DOCUMENTS):
        model = _read_text(path, data, options, encoding)
    elif encoding is None:
        model = read_sheet(path, data, None, **options)
    else:
        raise SettingError(f"{path}: --encoding applies only to text files. Leave it out.")
    if isinstance(model, TSP | Routing):
        places = model.places if isinstance(model, TSP) else model.instance.places
        model.assumed = (*places.conventions, *model.assumed)
    if options.get("shop", "job") == "job":
        return model
    try:
        return _SHOPS[options["shop"]](model)
    except InstanceError as error:
        raise SettingError(f"{path}: {error}") from None


def _read_text(path: str, data: bytes, options: dict[str, Any], given: str | None) -> Any:
    encoding = likeliest_encoding(data) if given is None else str(given)
    text = decode(path, data, encoding, _NOT_TEXT)
    source = Source(path, text.replace("\r\n", "\n").replace("\r", "\n"))
    _require_instance(source)
    if given is None and not encoding.startswith(("ascii", "utf")):
        source.assumed.append(f"the text is in {encoding} (see --encoding)")
    try:
        read_format = _reader_of(source, options)
        model = read_format(source, options) if read_format else read_sheet(path, data, text, **options)
    except SettingError:
        other_problems.refuse(source)
        raise
    if read_format and re.search(r"\s[0-9.]+\Z", source.text[-40:]):
        source.assumed.append("the last number is complete, though no line end follows it")
    if source.ignored:
        model.ignored += tuple(source.ignored)
    if source.assumed:
        model.assumed += tuple(source.assumed)
    return model


def _reader_of(source: Source, options: dict[str, Any]) -> Callable[[Source, dict[str, Any]], Any] | None:
    """The reader of the file's format, or None for a spreadsheet."""
    for recognise, read_format in _FORMATS:
        if recognise(source):
            return read_format
    return boards.read if "game" in options and boards.is_grid(source) else None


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
