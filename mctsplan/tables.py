"""Aligning text in columns, for everything that prints a table."""

from collections.abc import Container, Sequence

from rich.cells import cell_len


def aligned(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> list[str]:
    """Return a line for each row. The columns numbered in `right` are aligned to the right."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def pad(column: int, text: str) -> str:
        gap = " " * (widths[column] - cell_len(text))  # a Chinese character fills two cells of a terminal
        return gap + text if column in right else text + gap

    return ["  ".join(pad(*cell) for cell in enumerate(row)).rstrip() for row in rows]


def as_table(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> str:
    return "\n".join(aligned(rows, right))
