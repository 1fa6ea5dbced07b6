"""The sheets of an xlsx workbook, as grids of the values that they show."""

from __future__ import annotations

import datetime as dt
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mctsplan import SettingError
from mctsplan_envs.sheets.formulas import position_of, uncalculated_cells
from mctsplan_envs.sheets.grid import Grid, Number, Row, Uncalculated
from mctsplan_envs.sheets.headers import plain

MOST_UNPACKED_BYTES = 100_000_000
_LAST_ROW = 1_048_576
_SAVE_AS = "Save it as .xlsx or CSV."

# openpyxl's streaming mode, which alone reads a sheet in bounded memory, reports none of these.
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]{1,3})(\d+):[A-Z]{1,3}(\d+)"')
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row r="(\d+)"[^>]* hidden="(?:1|true)"')
_STYLED_CELL = re.compile(rb'<(?:\w+:)?c r="[A-Z]+(\d+)" s="(\d+)"[^>/]*>')
_CALCULATION = re.compile(rb"<(?:\w+:)?calcPr\b[^>]*>")
_AWAITS_CALCULATION = re.compile(rb'fullCalcOnLoad="(1|true)"|calcOnSave="(0|false)"')
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^]-]+)|([$€£¥])|\[[^]]*]|[_*].')
_PADDED = re.compile(r'((?:"[^"]*"|\\.)*)(0+)(?:\.(0+))?')


class Workbook:
    """An xlsx file. `grid` gives one of its sheets."""

    def __init__(self, source: str, data: bytes) -> None:
        import openpyxl  # here, so that `import mctsplan_envs` stays quick

        self._source = source
        with _reading(source), zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_parts(source, archive)
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            parts = [name for name in archive.namelist() if name.endswith("workbook.xml")]
            settings = _CALCULATION.search(b"".join(map(archive.read, parts)))
            self._calculated = bool(settings and not _AWAITS_CALCULATION.search(settings[0]))
            self._sheets = {sheet.title: sheet for sheet in book.worksheets}
            struck = {at for at, font in enumerate(book._fonts) if font.strike}
            self._struck_through = {
                at for at, style in enumerate(book._cell_styles) if style.fontId in struck
            }
        self.titles = list(self._sheets)
        self.visible = [title for title, sheet in self._sheets.items() if sheet.sheet_state == "visible"]

    def grid(self, title: str) -> Grid:
        source = f'{self._source}, sheet "{title}"' if len(self.titles) > 1 else self._source
        sheet = self._sheets[title]
        with _reading(source), sheet._get_source() as part:
            xml = part.read()
            merged, uncalculated = (
                _merged_downwards(xml),
                uncalculated_cells(xml, calculated=self._calculated),
            )
        grid = Grid(source, lambda: _rows(source, sheet, merged, uncalculated))
        if hidden := _HIDDEN_ROW.search(xml):
            grid.assume("hidden rows, such as this, count too", int(hidden[1]))
        styled = _STYLED_CELL.finditer(xml) if self._struck_through else ()
        if struck := next((cell for cell in styled if int(cell[2]) in self._struck_through), None):
            grid.assume("cells that are struck through, as here, count too", int(struck[1]))
        return grid


@contextmanager
def _reading(source: str) -> Iterator[None]:
    """Silence openpyxl's warnings about styles, and explain any error as a damaged file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except SettingError:
        raise
    except Exception as fault:
        raise SettingError(
            f"{source}: the workbook is damaged or cut off. "
            "Open it in a spreadsheet program and save it again."
        ) from fault


def _check_parts(source: str, archive: zipfile.ZipFile) -> None:
    names = archive.namelist()
    if "content.xml" in names:
        raise SettingError(f"{source}: this is an OpenDocument file, which cannot be read. {_SAVE_AS}")
    if "xl/workbook.bin" in names:
        raise SettingError(f"{source}: this is a binary .xlsb workbook, which cannot be read. {_SAVE_AS}")
    if not any(name.startswith("xl/") for name in names):
        raise SettingError(
            f"{source}: this is a zip archive or a document, not an Excel workbook. "
            "Unpack it, or save its table as .xlsx or CSV."
        )
    size = sum(part.file_size for part in archive.infolist() if not part.filename.startswith("xl/media/"))
    if size > MOST_UNPACKED_BYTES:
        raise SettingError(
            f"{source}: the workbook unpacks to {size / 1e6:,.0f} MB, and the limit is "
            f"{MOST_UNPACKED_BYTES / 1e6:,.0f} MB. Save the one sheet as CSV."
        )


def _merged_downwards(xml: bytes) -> dict[int, list[tuple[int, int]]]:
    """For each row where merged cells begin: their positions and last rows."""
    merged: dict[int, list[tuple[int, int]]] = {}
    for letters, top, bottom in _MERGED.findall(xml):
        merged.setdefault(int(top), []).append((position_of(letters), int(bottom)))
    return merged


def _rows(
    source: str, sheet: Any, merged: dict[int, list[tuple[int, int]]], uncalculated: dict[int, list[int]]
) -> Iterator[Row]:
    stored = _stored_rows(sheet)
    above: dict[int, tuple[str, int]] = {}
    while True:
        with _reading(source):
            line, cells = next(stored, (0, ()))
            if not cells:
                return
            shown = {at: _shown(cell) for at, cell in enumerate(cells) if cell.value is not None}
        shown |= dict.fromkeys(uncalculated.get(line, ()), Uncalculated("=..."))
        above = {at: (text, last) for at, (text, last) in above.items() if line <= last}
        above |= {at: (shown.get(at, ""), last) for at, last in merged.get(line, ())}
        if any(shown.values()):
            shown |= {at: text for at, (text, _) in above.items()}
            yield Row(line, [shown.get(at, "") for at in range(max(shown) + 1)])


def _stored_rows(sheet: Any) -> Iterator[tuple[int, Any]]:
    """The rows that have cells, by number. openpyxl fills each gap with empty rows, however long it is."""
    sheet.reset_dimensions()  # some programs state a size that is too small
    for line, cells in enumerate(sheet.iter_rows(), 1):
        if line > _LAST_ROW:
            raise ValueError(f"No sheet has a row {line}.")
        if cells:
            yield line, cells


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, cell.number_format)
    if isinstance(value, dt.time):
        return _clock(dt.datetime.combine(dt.date.min, value) - dt.datetime.min)
    if isinstance(value, dt.timedelta):
        return _clock(value)
    if isinstance(value, dt.datetime):
        moment = _moment(value, cell.parent.parent.epoch)
        return moment if "h" in cell.number_format.lower() else moment.removesuffix(" 00:00:00")
    return str(value).strip()


def _number(value: float, number_format: str) -> Number:
    text = f"{value:.15g}"  # the digits that a spreadsheet keeps
    shown = str(value) if isinstance(value, int) else text
    if padded := _PADDED.fullmatch(number_format):
        prefix, digits, decimals = re.sub(r'["\\]', "", padded[1]), len(padded[2]), len(padded[3] or "")
        if value == round(value, decimals):
            shown = f"{prefix}{value:0{digits + decimals + bool(decimals)}.{decimals}f}"
    number = Number(shown)
    number.value = float(text)
    if number_format != "General" and not padded:
        literals = _LITERAL.findall(number_format.partition(";")[0])
        number.unit = plain("".join(map("".join, literals))).strip(" .()")
    return number


def _clock(span: dt.timedelta) -> str:
    minutes, seconds = divmod(round(abs(span.total_seconds()), 3), 60)
    text = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    return f"-{text}" if span < dt.timedelta() else text


def _moment(value: dt.datetime, epoch: dt.datetime) -> str:
    from openpyxl.utils.datetime import to_excel

    if value.year <= epoch.year + 1:  # a time of 24 hours or more is stored as one of the first dates
        return _clock(dt.timedelta(days=to_excel(value, epoch)))
    return value.isoformat(" ", "seconds")
