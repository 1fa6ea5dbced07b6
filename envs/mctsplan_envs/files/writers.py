"""An answer as the bytes of a file."""

import csv
import io
import json
import unicodedata
from collections.abc import Callable
from typing import Any

from mctsplan_envs.common.remarks import remark_lines
from mctsplan_envs.routing.routes import Routes
from mctsplan_envs.tsp.tour import Tour

PICTURES = (".png", ".svg", ".pdf")

_FORMULA_SIGNS = ("=", "+", "-", "@")
_DOTS_PER_INCH = 150


def json_bytes(record: dict[str, Any]) -> bytes:
    return (json.dumps(record, allow_nan=False, ensure_ascii=False) + "\n").encode()


def csv_bytes(answer: Any, decimal: str | None = None) -> bytes:
    """The answer's table. Where a comma is the decimal mark, spreadsheets expect semicolons."""
    header, rows = answer.table()
    text = io.StringIO()
    writer = csv.writer(text, delimiter=";" if decimal == "," else ",")
    writer.writerows([_cell(value, decimal or ".") for value in row] for row in [header, *rows])
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel assumes a Windows code page


def _cell(value: Any, decimal: str) -> Any:
    if isinstance(value, float):
        return f"{value:.15g}".replace(".", decimal)
    if isinstance(value, str) and _looks_like_formula(value):
        return f"'{value}"
    return value


def _looks_like_formula(text: str) -> bool:
    """OWASP's rule against CSV injection. Some spreadsheets take the full-width signs too."""
    plain = unicodedata.normalize("NFKC", text)
    return plain.startswith(("\t", "\r", "\n")) or plain.lstrip().startswith(_FORMULA_SIGNS)


def sol_bytes(answer: Routes) -> bytes:
    """CVRPLIB's solution format, which numbers the nodes from 0 and leaves the depot out."""
    routes = [f"Route #{n}: {' '.join(map(str, route))}" for n, route in enumerate(answer.routes, 1)]
    return _lines(*routes, f"Cost {answer.objective}")


def tour_bytes(answer: Tour, name: str) -> bytes:
    """TSPLIB's tour format, which numbers the nodes from 1."""
    return _lines(
        f"NAME : {'_'.join(name.split())}",
        f"COMMENT : Length = {answer.objective}",
        *(f"COMMENT : {line}" for line in remark_lines(answer)),
        "TYPE : TOUR",
        f"DIMENSION : {len(answer.order)}",
        "TOUR_SECTION",
        *(str(node + 1) for node in answer.order),
        "-1",
        "EOF",
    )


def _lines(*lines: str) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode("ascii", errors="replace")


def picture_bytes(plot: Callable[[], Any], suffix: str) -> bytes:
    """The figure of the axes that `plot` returns."""
    import matplotlib.pyplot as plt  # here, so that `import mctsplan_envs` stays quick

    figure, picture = plot().figure, io.BytesIO()
    try:
        figure.savefig(picture, format=suffix.removeprefix("."), dpi=_DOTS_PER_INCH)
    finally:
        plt.close(figure)
    return picture.getvalue()
