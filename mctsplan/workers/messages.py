"""What workers tell their caller, and how messages cross a pipe."""

import pickle
from typing import IO, Any, NamedTuple

from mctsplan.notices import notify

GREETING = b"mctsplan worker\n"
"""Ends whatever an interpreter prints as it starts."""
ENDINGS = ("done", "lost", "failure")
"""The kinds of a task's last message."""
LOOK_SECONDS = 0.05

_HEADER_BYTES = 8


class Message(NamedTuple):
    kind: str
    content: Any = None
    """A pickle for an "item" or a "failure", and text for a "notice" or a "lost" task."""
    task: int = 0
    place: int = 0
    """An item's, among those of one attempt at its task."""


def heed(message: Message) -> None:
    if message.kind == "notice":
        notify(message.content)
    elif message.kind == "failure":
        raise pickle.loads(message.content)


def write(pipe: IO[bytes], *parts: Any) -> None:
    data = pickle.dumps(parts)
    pipe.write(len(data).to_bytes(_HEADER_BYTES) + data)
    pipe.flush()


def read(pipe: IO[bytes]) -> Any:
    """None once the other end is gone, even in mid-message."""
    size = int.from_bytes(pipe.read(_HEADER_BYTES))
    data = pipe.read(size)
    return pickle.loads(data) if size and len(data) == size else None
