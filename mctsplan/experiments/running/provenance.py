"""Fingerprints of the code and data behind a comparison, so that a resumed run never mixes two versions."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from mctsplan.adapters.gymnasium.wrappers import layers_of
from mctsplan.errors import SettingError
from mctsplan.experiments.fingerprints.files import FileUse, digest_of, is_data, watching_files
from mctsplan.experiments.fingerprints.fingerprint import Fingerprint, shallow_digest
from mctsplan.experiments.fingerprints.libraries import libraries_in_use, library_digest
from mctsplan.experiments.results.file import Contents, listing
from mctsplan.experiments.running.runner import make_seeded
from mctsplan.experiments.study import Study
from mctsplan.notices import notify
from mctsplan.workers.user_code import user_modules

Digests = dict[str, str]

_digests_before: dict[tuple[Path, str], list[Digests]] = {}
"""Maps a file and the digests after a run of this process to the digests before that run.

Playing changes counters and fills caches. That is not a change of code, so it must not prevent resuming.
"""


class Provenance:
    """Records which code, libraries and data files a run uses, and compares them with a stored run's."""

    def __init__(self, study: Study, output: Path) -> None:
        self._study, self._output = study, output.resolve()
        self._classes: dict[str, Any] = {}
        self._files: dict[str, str | None] = {}
        self._written = {str(self._output)}
        self.use = FileUse()
        """The files that were opened while setting up."""

    @contextmanager
    def fingerprinted(self) -> Iterator[None]:
        """Take the digests before anything is played, and note afterwards how playing changed them."""
        fingerprint = Fingerprint(self._study.inputs)
        with watching_files(self.use):
            for label, environment in self._study.envs.items():
                with closing(make_seeded(environment)) as env:
                    self._note_layers(f"the classes of {label}", layers_of(env))
        fingerprint.add(self._classes)
        self.code = _digests(fingerprint)
        self.use.read |= fingerprint.texts  # native code opens files unnoticed, so any string may name one
        if fingerprint.imports_by_name:
            self.use.read |= {source.path for source in user_modules().values()}
        self._modules = {os.path.realpath(file) for file in fingerprint.modules}
        self._equivalent = [self.code, *_digests_before.get(self._key(self.code), [])]
        try:
            yield
        finally:
            fingerprint = Fingerprint(self._study.inputs)
            fingerprint.add(self._classes)
            if (after := _digests(fingerprint)) != self.code:
                _digests_before[self._key(after)] = self._equivalent

    def require_same(self, path: Path, stored: Contents) -> None:
        """Raise unless the file's episodes came from this code, these libraries and these data."""
        remedy = "It was left as it is, and can still be reported on. Give another file."
        if stored.code is None:
            raise SettingError(
                f"{path} does not record the code behind it, so it cannot be resumed. {remedy}"
            )
        if reason := _unreadable(self.code):
            raise SettingError(f"{path} cannot be resumed: {reason}. {remedy}")
        then, now = stored.libraries[-1], libraries_in_use()
        changes = [
            f"{name} {then[name]} to {now[name]}" for name in now if then.get(name, now[name]) != now[name]
        ]
        if stored.code not in self._equivalent:
            changes += self._changes_from(stored.code)
        changes += [
            f"the file {file} is not as it was"
            for file, digest in stored.files.items()
            if digest and not (os.path.isfile(file) and digest_of(file) == digest)
        ]
        if changes:
            raise SettingError(f"The code behind {path} has changed: {listing(changes)}. {remedy}")
        self._files = dict(stored.files)

    def warn_if_unreadable(self) -> None:
        if reason := _unreadable(self.code):
            notify(f"{self._output.name} will keep the episodes, but cannot be resumed: {reason}.")

    def new_files(self, use: FileUse) -> dict[str, str | None]:
        """Digest the data files that are not yet recorded. None cancels a file that the run writes to."""
        self._written |= set(map(os.path.realpath, use.written))
        new: dict[str, str | None] = {
            file: None
            for file, digest in self._files.items()
            if digest and os.path.realpath(file) in self._written
        }
        for file in sorted(use.read - self._files.keys()):
            if is_data(file) and os.path.realpath(file) not in self._written | self._modules:
                new[file] = digest_of(file)
        self._files |= new
        return new

    def _note_layers(self, label: str, layers: list[Any]) -> None:
        """An environment's instance reveals classes and files that its maker's code may not name."""
        self._classes[label] = (
            [type(layer) for layer in layers],
            getattr(getattr(layers[-1], "spec", None), "id", None),
        )
        for layer in layers:
            self.use.read |= {str(item) for item in vars(layer).values() if isinstance(item, str | Path)}

    def _changes_from(self, stored: Digests) -> list[str]:
        """Name the parts that changed. Added or removed parts are named only if none changed."""
        nearest = min(self._equivalent, key=lambda digests: len(digests.items() ^ stored.items()))
        names = [name for name in stored if nearest.get(name, stored[name]) != stored[name]]
        return [f"{name} is not as it was" for name in names or sorted(stored.keys() ^ nearest.keys())]

    def _key(self, digests: Digests) -> tuple[Path, str]:
        return self._output, repr(sorted(digests.items()))


def _digests(fingerprint: Fingerprint) -> Digests:
    """Workers import a module from its file, which may have been edited since it was loaded here."""
    digests = dict(fingerprint.parts)
    for file in sorted(fingerprint.modules):
        label = f"the file {Path(file).name}"
        digests[label] = shallow_digest((digests.get(label), _compiled(file)))
    packages = sorted(fingerprint.packages | {"mctsplan"})
    return digests | {f"the package {name}": library_digest(name) for name in packages}


def _compiled(file: str) -> Any:
    """The file's compiled code, so that comments do not count; or its bytes if it does not compile."""
    data = Path(file).read_bytes()
    try:
        return compile(data, file, "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return data


def _unreadable(code: Digests) -> str | None:
    found = [f"{name} holds a {digest[1:]}" for name, digest in code.items() if digest.startswith("?")]
    if not found:
        return None
    return (
        f"{listing(found)}, whose contents cannot be read, so a change would go unnoticed. "
        "Make such an object inside the function that uses it"
    )
