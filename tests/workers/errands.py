"""A user's tasks. They import nothing heavy, so their processes start quickly."""

import os
import time
from pathlib import Path

from mctsplan.errors import SettingError
from mctsplan.notices import notify


def nothing():
    pass


def stay(file):
    """Say which process holds this task, and hold it for ever."""
    Path(f"{file}.draft").write_text(str(os.getpid()))
    os.replace(f"{file}.draft", file)
    time.sleep(600)


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except OSError:
        return True


def obey(task):
    """Yields the task's numbers, and acts on its words."""
    for part in task:
        if isinstance(part, Path):  # a crash that happens once
            if not part.exists():
                part.touch()
                os._exit(7)
        elif isinstance(part, str):
            ACTS[part]()
        else:
            yield part


def _refuse():
    raise SettingError("Refused.")


ACTS = {
    "bug": lambda: 1 / 0,
    "crash": lambda: os._exit(7),
    "import": lambda: __import__("a_library_of_mine"),
    "notice": lambda: notify("a worker's notice"),
    "print": lambda: os.write(1, b"chatter\n"),
    "refuse": _refuse,
}
