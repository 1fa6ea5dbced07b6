"""The syntax of TSPLIB and VRPLIB: `KEY : value` lines, and numbers under `NAME_SECTION` lines."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

from mctsplan import SettingError
from mctsplan_envs.common.wording import counted
from mctsplan_envs.files.source import IF_CUT_OFF, RESTORE, Line, Source, quoted

_KEYWORD = re.compile(
    r"^[^\S\n]*(?:(?P<section>[A-Z]\w{0,60}_SECTION|EOF)\b[^\S\n]*:?"
    # A keyword of several words is told from prose by its capitals, or by a number as its value.
    r"|(?P<key>[A-Z]\w{0,60}|(?-i:[A-Z][A-Z_. -]{0,60})|[A-Z][\w. -]{0,60}(?=[:=][^\S\n]*[0-9.]+[^\S\n]*$))"
    r"[^\S\n]*[:=](?P<value>.*)"
    r"|(?P<bare>(?-i:[A-Z][A-Z_]{3,60}))[^\S\n]+(?P<word>\S+)[^\S\n]*$)",
    re.MULTILINE | re.IGNORECASE,
)
_REMARKS = {
    "NAME",
    "COMMENT",
    "AUTHOR",
    "SOURCE",
    "DATE",
    "BEST_KNOWN",
    "OPTIMUM",
    "OPTIMAL_VALUE",
    "BEST_VALUE",
}
_MOST_NAMED = 12


class Entry(NamedTuple):
    """A keyword's line, and the section below it."""

    line: Line
    """Its text is the keyword's value."""
    body: Source
    """The text up to the next keyword."""


class Row(NamedTuple):
    line: Line
    values: list[float]


@dataclass(frozen=True)
class Document:
    """A parsed file: its entries by keyword."""

    entries: dict[str, Entry]
    source: Source

    def __contains__(self, key: str) -> bool:
        return key in self.entries

    def entry(self, key: str) -> Entry:
        if key in self.source.ignored:
            raise SettingError(f"{self.source.path}: the problem needs {key}. Leave --ignore {key} out.")
        if key not in self.entries:
            raise self.source.end.error(f"the file has no {key}. Add it, {IF_CUT_OFF}.")
        return self.entries[key]

    def line(self, key: str) -> Line:
        return self.entry(key).line

    def word(self, key: str) -> str:
        """The keyword's value, without any remark after it."""
        line = self.line(key)
        if not line.words:
            raise line.error(f"{key} has no value. Write it after the colon.")
        return line.words[0].strip('"').upper()

    def number(self, key: str) -> float:
        return self.line(key).amount(self.line(key).text, key)

    def count(self, key: str) -> int:
        return self.line(key).whole(self.line(key).text, key, 1)

    def allow_only(self, keys: Collection[str], kind: str) -> None:
        """Refuse all other keywords, since any of them may be a constraint that a solution must respect."""
        if others := [key for key in self.entries if key not in keys and key != "EOF"][:_MOST_NAMED]:
            flags = " ".join(f"--ignore {key}" for key in others)
            raise self.line(others[0]).error(
                f"{', '.join(others)} cannot be honoured in {kind}. To solve the problem without "
                f"{'it' if len(others) == 1 else 'them'}, add {flags}."
            )

    def rows(
        self, key: str, columns: tuple[str, ...], read: Callable[[Line, str, str], float] = Line.amount
    ) -> list[Row]:
        """A section with a line a node, in the order of the nodes' numbers."""
        entry, size = self.entry(key), self.count("DIMENSION")
        rows: dict[int, Row] = {}
        line = entry.line
        for line in entry.body:
            if len(line.words) != 1 + len(columns):
                raise line.error(
                    f"{quoted(line.text)} is not a line of {key}. Give: node, {', '.join(columns)}; "
                    f"{IF_CUT_OFF}."
                )
            node = line.whole(line.words[0], "node")
            if node in rows:
                raise line.error(f"node {node} is on line {rows[node].line.number} too. List each node once.")
            if node > size or len(rows) == size:
                raise self._miscount(line, f"goes on to node {node}")
            rows[node] = Row(line, [read(line, *pair) for pair in zip(line.words[1:], columns, strict=True)])
        if len(rows) < size:
            raise self._miscount(line, f"ends after {counted(len(rows), 'node')}")
        if 0 in rows and size in rows:
            raise rows[0].line.error(f"there is no node 0. Number the nodes from 1 to {size}.")
        return [rows[node] for node in sorted(rows)]

    def _miscount(self, line: Line, fault: str) -> SettingError:
        size = self.line("DIMENSION")
        return line.error(
            f"DIMENSION on line {size.number} is {size.text}, but this section {fault}. {RESTORE}"
        )


def key_on(line: Line) -> str:
    match = _KEYWORD.match(line.text)
    return _key(match) if match else ""


def parse(source: Source, ignore: Collection[str] = ()) -> Document:
    """Split the text into its keywords and sections, leaving out those in `ignore`."""
    text, entries = source.text, dict[str, Entry]()
    matches = _KEYWORD.finditer(text)
    following, number, seen = next(matches, None), 1, 0
    while match := following:
        following, key = next(matches, None), _key(match)
        number, seen = number + text.count("\n", seen, match.start()), match.start()
        line = Line(source.path, number, (match["value"] or match["word"] or "").partition("#")[0].strip())
        body = Source(source.path, text[match.end() : following.start() if following else None], number)
        if key in _REMARKS and not any(len(row.words) > 1 and row.holds_data for row in body.head):
            continue
        if key in entries:
            raise line.error(f"{key} is on line {entries[key].line.number} too. Give it once.")
        if not match["section"] and body.head:
            raise body.head[0].error(
                f"{quoted(body.head[0].text)} is neither `KEYWORD : value` nor within a section. Correct the "
                f"line, {IF_CUT_OFF}."
            )
        entries[key] = Entry(line, body)
        if key == "EOF":
            if following:
                raise line.error("more keywords follow EOF. Keep one instance in a file.")
            break
    for key in dict.fromkeys(map(_normal, ignore)):
        if entries.pop(key, None) is None:
            raise SettingError(
                f"{source.path}: --ignore {quoted(key)} names no keyword. Choose from: {', '.join(entries)}."
            )
        source.ignored.append(key)
    return Document(entries, source)


def _key(match: re.Match[str]) -> str:
    return _normal(match["section"] or match["key"] or match["bare"])


def _normal(keyword: str) -> str:
    return "_".join(re.findall(r"\w+", keyword.upper()))
