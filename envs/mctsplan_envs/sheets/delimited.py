"""Text split into cells, once for each separator that it might use."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from mctsplan import SettingError
from mctsplan_envs.sheets.grid import Grid, Row
from mctsplan_envs.sheets.numbers import is_number

# The comma comes late, since it also occurs in the numbers of files with other separators.
_SEPARATORS = ";\t|,"
_SEP_LINE = re.compile(r'\s*"?sep=(\\t|.)"?[,;\t ]*$', re.IGNORECASE | re.MULTILINE)
_LINE = re.compile(r".+\n?|\n")
_ALIGNED_CELL = re.compile(r'"([^"]*)"|(\S+(?: [^\s"]\S*)*)')
_SPACED_CELL = re.compile(r'"([^"]*)"|([^ \t\n]+(?: [(\[][^)\]\n]*[)\]])?)')
_SAMPLE = 1_000_000


def text_grids(source: str, text: str) -> Iterator[Grid]:
    """The ways to split `text`, the likeliest first."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    unfinished = None if text.endswith("\n") else text.count("\n") + 1
    separators = [separator for separator in _SEPARATORS if separator in text[:_SAMPLE]]
    skipped = 0
    if declared := _SEP_LINE.match(text):
        separators.insert(0, declared[1].replace("\\t", "\t"))
        skipped = declared[0].count("\n") + 1
    for separator in dict.fromkeys(separators):
        if separator not in ' "':
            yield Grid(
                source, partial(_separated_rows, source, text, separator, skipped), separator, unfinished
            )

    aligned = Grid(source, partial(_spaced_rows, text, _ALIGNED_CELL, skipped), " ", unfinished)
    widths = {len(row.cells) for row in aligned.head[len(aligned.head) // 3 :]}
    if len(widths) == 1 and widths != {1}:
        yield aligned
    yield Grid(source, partial(_spaced_rows, text, _SPACED_CELL, skipped), " ", unfinished)


def _lines(text: str, skipped: int) -> Iterator[str]:
    return islice((match[0] for match in _LINE.finditer(text)), skipped, None)


def _separated_rows(source: str, text: str, separator: str, skipped: int) -> Iterator[Row]:
    # The reader yields an empty record for this last line only if every quote before it was closed.
    reader = csv.reader(chain(_lines(text, skipped), ["\n"]), delimiter=separator, skipinitialspace=True)
    last = text.count("\n") + (not text.endswith("\n"))
    line = skipped + 1
    try:
        for record in reader:
            if record and skipped + reader.line_num > last:
                raise csv.Error
            if skipped + reader.line_num > line and _swallows_a_row(record, separator):
                raise csv.Error
            cells = [cell.strip() for cell in record]
            if any(cells):
                yield Row(line, cells)
            line = skipped + reader.line_num + 1
    except csv.Error:
        raise SettingError(
            f'{source}, line {line}: a quote (") opens here and is not closed in its row. '
            "Close or remove it; if the file was cut off, save it again."
        ) from None


def _swallows_a_row(record: list[str], separator: str) -> bool:
    """Whether two stray quotes, such as ditto marks, have merged the rows between them into one cell."""
    for position, cell in enumerate(record):
        for inner in cell.split("\n")[1:]:
            parts = inner.split(separator)
            if (
                len(parts) > 2
                and len(parts) in (position + 1, len(record))
                and any(map(is_number, parts[1:]))
            ):
                return True
    return False


def _spaced_rows(text: str, cell: re.Pattern[str], skipped: int) -> Iterator[Row]:
    for line, content in enumerate(_lines(text, skipped), skipped + 1):
        cells = [(in_quotes or bare).strip() for in_quotes, bare in cell.findall(content)]
        if any(cells):
            yield Row(line, cells)
