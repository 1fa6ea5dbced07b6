"""Remarks on what a file's reader ignored or assumed. The model keeps them, and so does each answer."""

import textwrap
from dataclasses import dataclass, field, replace
from typing import Any, Self

from mctsplan_envs.common.wording import printable

_TITLE_WIDTH, _TITLE_LINES = 72, 4


class Readable:
    """A model that can be read from a file. Each remark is a short phrase."""

    ignored: tuple[str, ...] = ()
    """The columns, sheets and keywords that played no part."""
    assumed: tuple[str, ...] = ()
    """What was taken for granted."""


@dataclass(frozen=True, kw_only=True)
class Answer:
    """A checked answer, with the remarks of its model."""

    ignored: tuple[str, ...] = field(default=(), repr=False, compare=False)
    assumed: tuple[str, ...] = field(default=(), repr=False, compare=False)

    def _with_remarks_of(self, model: Readable) -> Self:
        return replace(self, ignored=model.ignored, assumed=model.assumed)

    def _remarks(self) -> dict[str, Any]:
        """The remarks by kind, for `as_dict`. A kind without remarks is left out."""
        return {kind: list(remarks) for kind, remarks in _by_kind(self)}


def titled(answer: Answer, headline: str) -> str:
    """For a picture: the headline, and as much of the remarks as fits below it."""
    wrapped = (
        textwrap.fill(line, _TITLE_WIDTH, max_lines=_TITLE_LINES, placeholder=" ...", break_on_hyphens=False)
        for line in remark_lines(answer)
    )
    return "\n".join([headline, *wrapped])


def remark_lines(answer: Answer) -> list[str]:
    """A line for what was ignored and one for what was assumed, if anything was."""
    return [f"{kind}: {printable('; '.join(remarks))}" for kind, remarks in _by_kind(answer)]


def _by_kind(answer: Answer) -> list[tuple[str, tuple[str, ...]]]:
    kinds = ("ignored", answer.ignored), ("assumed", answer.assumed)
    return [(kind, remarks) for kind, remarks in kinds if remarks]
