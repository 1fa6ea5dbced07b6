"""Phrases for messages and summaries."""


def counted(count: int, noun: str, plural: str = "") -> str:
    """As in "1 city" and "1,200 cities"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def printable(text: str) -> str:
    """A name may hold a line break, or a code that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
