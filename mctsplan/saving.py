"""Reading and writing the user's files. A file that is written ends up either complete or unchanged."""

import errno
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from mctsplan.errors import SettingError


@contextmanager
def reading(path: Path, remedy: str) -> Iterator[None]:
    """Explain an `OSError` from reading this file."""
    try:
        yield
    except OSError as error:
        raise SettingError(f"{path} cannot be read ({error.strerror}). {remedy}") from None


def require_readable(path: Path, version: int, newest: int) -> None:
    """Refuse a file in a format that a later release wrote."""
    if version > newest:
        raise SettingError(
            f"{path} has format version {version}, and this mctsplan reads up to {newest}. Upgrade mctsplan."
        )


def require_writable(paths: Sequence[Path], source: Path | None = None) -> None:
    """Check output paths before the work starts. None may be `source`, or be named twice."""
    for place, path in enumerate(paths):
        with _explain_os_errors(path):
            if source and _same(path, source):
                raise SettingError(
                    f"{path} is the input file, which is never overwritten. Give another name."
                )
            if any(_same(path, other) for other in paths[:place]):
                raise SettingError(f"{path} is named as an output twice. Give each output its own file.")
            _probe(path, target_of(path))


def save(contents: Mapping[Path, bytes]) -> None:
    """Write every file beside its target first, so that a full disk leaves all the targets as they were."""
    require_writable(list(contents))
    drafts = {path: target_of(path).with_name(f".mctsplan-{secrets.token_hex(8)}.tmp") for path in contents}
    try:
        for path, draft in drafts.items():
            with _explain_os_errors(path):
                _write(draft, contents[path], like=path)
        for path, draft in drafts.items():
            with _explain_os_errors(path):
                draft.replace(target_of(path))
    finally:
        for draft in drafts.values():
            if os.path.lexists(draft):
                draft.unlink()


def target_of(path: Path) -> Path:
    """Resolve symbolic links, so that saving replaces the file and keeps the link."""
    return Path(os.path.realpath(path))


def _same(path: Path, other: Path) -> bool:
    if os.path.exists(path) and os.path.exists(other):
        return path.samefile(other)
    return target_of(path) == target_of(other)


def _probe(path: Path, target: Path) -> None:
    if not target.parent.is_dir():
        raise SettingError(f"{path} cannot be written: there is no folder {target.parent}. Create it first.")
    if target.exists() and not target.is_file():
        raise SettingError(f"{path} exists and is not a file. Give another name.")
    tempfile.TemporaryFile(dir=target.parent).close()
    try:
        target.open("r+b").close()  # fails if it is read-only, open in Excel, or its name is too long
    except FileNotFoundError:
        return


def _write(draft: Path, content: bytes, like: Path) -> None:
    with draft.open("xb") as file:
        if like.exists():
            shutil.copymode(like, draft)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _explain_os_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "Make room" if is_full else "Close it in other programs"
        raise SettingError(
            f"{path} cannot be written ({error.strerror}). {remedy}, or give another place."
        ) from None
