"""The messages that workers send to their caller, and how they pass through a pipe."""

import pickle
from typing import IO, Any, NamedTuple

from mctsplan.notices import notify

HANDSHAKE = b"mctsplan worker\n"
"""A worker's first output. Whatever its interpreter printed before this line is skipped."""
FINAL_KINDS = ("done", "lost", "failure")
"""The kinds of a task's last message."""
POLL_SECONDS = 0.05


class Message(NamedTuple):
    """Something that a task reports: an "item", a "notice", or one of `FINAL_KINDS`."""

    kind: str
    content: Any = None
    """A pickle for an "item" or a "failure", and text for a "notice" or a "lost" task."""
    task: int = 0
    sequence: int = 0
    """An item's number within one attempt at its task, by which repeated items are recognised."""


def notify_or_raise(message: Message) -> None:
    if message.kind == "notice":
        notify(message.content)
    elif message.kind == "failure":
        raise pickle.loads(message.content)


def write(pipe: IO[bytes], *parts: Any) -> None:
    pickle.dump(parts, pipe)
    pipe.flush()


def read(pipe: IO[bytes]) -> Any:
    """Read one message. Return None if the other end has closed, even in the middle of a message."""
    try:
        return pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        return None
