"""From a file's content to a model."""

from os import PathLike
from typing import Any

from mctsplan import SettingError


def read_sheet(path: str | PathLike[str], data: bytes, text: str | None, **options: Any) -> Any:
    """The model that a CSV file or a workbook describes. `text` is None for a workbook."""
    raise SettingError(f"{path}: no table was found.")
