"""From a file's content to a model: which sheet, which separator, which kind of problem."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from mctsplan import SettingError
from mctsplan_envs.places.instance import MOST_POINTS
from mctsplan_envs.routing.rules import Routing
from mctsplan_envs.sheets.accounting import account, check_choices
from mctsplan_envs.sheets.choices import Choices
from mctsplan_envs.sheets.columns import Header, find_header, missing_columns
from mctsplan_envs.sheets.delimited import text_grids
from mctsplan_envs.sheets.grid import Grid, listed, quoted
from mctsplan_envs.sheets.layout import Layout, find_layout, is_cross_table, is_unmistakable
from mctsplan_envs.sheets.matrix import read_matrix, unit_of_matrix
from mctsplan_envs.sheets.routes import read_routes
from mctsplan_envs.sheets.rows import read_table
from mctsplan_envs.sheets.shops import read_shop
from mctsplan_envs.sheets.stops import axis_with_unit, read_names, read_points
from mctsplan_envs.sheets.table import Table
from mctsplan_envs.sheets.wide import unstacked
from mctsplan_envs.sheets.workbook import Workbook
from mctsplan_envs.shop.instance import MOST_OPERATIONS
from mctsplan_envs.shop.rules import JobShop
from mctsplan_envs.tsp.rules import TSP

MOST_FLEXIBLE_ROWS = 250_000
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or has a password. Save it as .xlsx or CSV, without one",
    b"%PDF": "a PDF file. Save the table that it was made from as .xlsx or CSV",
}
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|table)", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\ufffd]")
_FORMS = (
    "Give a header with job, machine and duration; or with x and y, or latitude and longitude; "
    "or a square matrix of distances with zeros on its diagonal. --column ROLE=HEADER names a column."
)
_CROSS_TABLE = (
    "this is ambiguous: it may be a table of jobs by machines, which does not say in what order a job visits "
    "them; a matrix of distances would have matching names and zeros on its diagonal. For a shop, "
    "give a row for each operation, under job, machine and duration."
)

Model = JobShop | TSP | Routing
Found = tuple[Grid, Header | Layout]


def read_sheet(
    source: str,
    data: bytes,
    text: str | None,
    *,
    instance: str | int | None = None,
    decimal: str | None = None,
    ignore: Iterable[str] = (),
    columns: Mapping[str, str] | None = None,
    **options: Any,
) -> Model:
    """The model that a CSV file or a workbook describes. `text` is None for a workbook.

    The options are those of `mctsplan_envs.read`. The model says what was `ignored` and `assumed`.
    """
    if decimal not in (None, ".", ","):
        raise SettingError(f'--decimal {decimal} is not valid. Give "." or ",".')
    _refuse_other_formats(source, data, text)
    choices = Choices(ignore, columns)
    titles: list[str] = []
    others: dict[str, Grid] = {}
    if text is None:
        book = Workbook(source, data)
        (grid, form), title, others = _find_in_workbook(source, book, instance, choices)
        titles = [other for other in book.titles if other != title]
    elif instance in (None, 1, "1"):
        grid, form = _find(source, (replace(grid, choices=choices) for grid in text_grids(source, text)))
    else:
        raise SettingError(f"{source}: --instance does not apply, as the file holds one table. Leave it out.")
    kind = form.kind if isinstance(form, Header) else "stops"
    model, table = _build(grid, form, decimal, options, titles)
    model.ignored = account(table, kind, others, [title for title in titles if title not in others])
    model.assumed = tuple(dict.fromkeys(grid.assumed))
    return model


def _refuse_other_formats(source: str, data: bytes, text: str | None) -> None:
    for signature, description in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise SettingError(f"{source}: this is {description}.")
    start = (text or "")[:4096]
    if _MARKUP.match(start):
        raise SettingError(
            f"{source}: this is HTML or XML. Open it in a spreadsheet program and save it as .xlsx or CSV."
        )
    if len(_CONTROL.findall(start)) > max(len(start) / 20, 4):
        raise SettingError(
            f"{source}: this is neither text nor an .xlsx workbook. Save the table as .xlsx or CSV."
        )


def _recognise(grid: Grid) -> Header | Layout | None:
    """A matrix, or else the best header, which may lack columns."""
    header, layout = find_header(grid), find_layout(grid)
    if layout is None or header is None:
        return layout or header
    if not header.missing:
        return layout if layout.header == header.row and is_unmistakable(grid, layout) else header
    # A title or a corner such as "City" or "Time" makes a weak header, and no reason to doubt a matrix.
    weak = len(header.missing) > 1 or len(layout.positions) > 3
    return layout if weak or is_unmistakable(grid, layout) else header


def _is_complete(form: Header | Layout) -> bool:
    return isinstance(form, Layout) or not form.missing


def _find(source: str, grids: Iterable[Grid]) -> Found:
    """The first grid with a full header or a matrix. Without one, the error of the grid that came nearest."""
    misses: list[tuple[float, SettingError]] = []
    for given in grids:
        try:
            grid = unstacked(given)
            form = _recognise(grid)
        except SettingError as fault:  # quotes that do not pair up under this separator may under another
            misses.append((math.inf, fault))
            continue
        if form and _is_complete(form):
            return grid, form
        if is_cross_table(grid) and not (isinstance(form, Header) and len(form.missing) == 1):
            misses.append((100, grid.error(grid.head[0].line, _CROSS_TABLE)))
        elif isinstance(form, Header):
            misses.append((form.evidence, missing_columns(grid, form)))
        elif grid.head:
            first = grid.head[0]
            start = quoted((grid.separator or ", ").join(first.cells), 60)
            misses.append(
                (0, grid.error(first.line, f"{start} begins no table that can be solved. {_FORMS}"))
            )
    if not misses:
        raise SettingError(f"{source}: it is empty. {_FORMS}")
    raise max(misses, key=lambda miss: miss[0])[1]


def _find_in_workbook(
    source: str, book: Workbook, instance: str | int | None, choices: Choices
) -> tuple[Found, str, dict[str, Grid]]:
    """The problem, its sheet's title, and the visible sheets that could belong to it."""
    chosen = None if instance is None else _sheet_title(source, book.titles, str(instance))
    titles = [
        title
        for title in book.titles
        if title == chosen or (title in book.visible and not choices.ignores(title))
    ]
    grids = {title: unstacked(replace(book.grid(title), choices=choices)) for title in titles}
    forms = {
        title: form for title, grid in grids.items() if (form := _recognise(grid)) and _is_complete(form)
    }
    tables = [title for title, form in forms.items() if isinstance(form, Header)]
    if chosen is None and len(problems := tables or list(forms)) > 1:
        raise SettingError(
            f"{source}: the sheets {listed(problems)} each hold a problem. Choose one with --instance."
        )
    title = chosen or next(iter(tables or forms), "")
    found = _find(source, [grids[title]] if title else grids.values())
    # A sheet of the same form is another problem. A matrix beside a list of stops may give their roads.
    apart = [other for other, form in forms.items() if type(form) is type(found[1])]
    return found, title, {other: grid for other, grid in grids.items() if other not in apart}


def _sheet_title(source: str, titles: list[str], wanted: str) -> str:
    numbered = {str(number): title for number, title in enumerate(titles, 1)}
    known = numbered | {title.casefold().strip(): title for title in titles}
    if wanted.casefold().strip() not in known:
        raise SettingError(
            f"{source}: --instance {quoted(wanted)} names no sheet. "
            f"Choose from {listed(titles)}, or give a number from 1 to {len(titles)}."
        )
    return known[wanted.casefold().strip()]


def _build(
    grid: Grid, form: Header | Layout, decimal: str | None, options: dict[str, Any], titles: list[str]
) -> tuple[Model, Table]:
    if isinstance(form, Header) and form.kind == "shop":
        _refuse_options(grid, options, ("objective", "shop"), "a job shop")
        known = (grid.choices.meaning("shop", cell, at) for at, cell in enumerate(form.row.cells))
        flexible = any(meaning and meaning.role == "operation" for meaning in known)
        table = read_table(grid, form, decimal, MOST_FLEXIBLE_ROWS if flexible else MOST_OPERATIONS)
        check_choices(table, "shop", titles)
        return read_shop(table, options.get("objective"), options.get("shop", "job")), table
    _refuse_options(grid, options, ("capacity", "vehicles", "depot", "speed", "rounding"), "stops to visit")
    places: dict[str, Any] = {"rounding": options.pop("rounding", None)}
    if isinstance(form, Header):
        table = read_table(grid, form, decimal, MOST_POINTS)
        check_choices(table, "stops", titles)
        places["points"], places["metric"] = read_points(table)
        places["names"], measure = read_names(table), axis_with_unit(table)
    else:
        places["distances"], places["names"], table = read_matrix(grid, form, decimal)
        check_choices(table, "stops", titles)
        measure = unit_of_matrix(grid, form)
    return read_routes(table, places, measure, **options), table


def _refuse_options(grid: Grid, options: dict[str, Any], allowed: tuple[str, ...], holds: str) -> None:
    for name in options:
        if name not in allowed:
            raise grid.error(None, f"--{name} does not apply, as the file holds {holds}. Leave it out.")
