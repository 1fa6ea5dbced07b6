"""Phrases for messages and summaries."""


def counted(count: int, noun: str, plural: str = "") -> str:
    """As in "1 city" and "1,200 cities"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def printable(text: str) -> str:
    """Replace line breaks and terminal control codes, which a user's names may contain, with spaces."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
