"""Loading the algorithms, functions and trained models that a comparison names by text."""

import os
import re
from pathlib import Path
from typing import Any

from mctsplan.adapters.sb3 import load_model
from mctsplan.algorithms.algorithm import Algorithm
from mctsplan.algorithms.text import as_algorithm
from mctsplan.experiments.fingerprints import describe, describe_file, name_of
from mctsplan.loading import Modules, import_users_module, load_object, loading_from

_IN_A_MODULE = re.compile(r"[^\W\d]\w*(\.\w+)*:[^\W\d]\w*")


def is_text(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def names_a_maker(text: str) -> bool:
    """Whether the text names a class or a function. `module:name` may also be an id without its version."""
    if text.endswith((".zip", ".py")) or ".py:" in text:
        return True
    if not _IN_A_MODULE.fullmatch(text):
        return False
    home, _, member = text.rpartition(":")
    return callable(getattr(import_users_module(home), member, None))


def short_name(value: Any) -> str:
    """A label for what has none: `ppo` for `agents/ppo_{env}.zip`, and `agents` for `agents/{env}.zip`."""
    if not is_text(value):
        return name_of(value)
    text = os.fspath(value)
    if ".py:" in text or _IN_A_MODULE.fullmatch(text):
        return text.rpartition(":")[2]
    parts = (part.replace("{env}", "").strip("_-. ") for part in Path(text.removesuffix(".zip")).parts[::-1])
    return next(filter(None, parts), "policy")


class Sources:
    """Loads each file once. Relative paths are from `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._modules: Modules = {}
        self._models: dict[Path, Any] = {}
        self._described: dict[int, tuple[Any, Any]] = {}

    def load(self, value: Any, env: str = "") -> tuple[Any, Any]:
        """The object, and its description. In a text, `{env}` stands for `env`."""
        if not is_text(value):
            return value, self._describe(value)
        text = os.fspath(value).replace("{env}", env)
        if not (".py:" in text or text.endswith(".py") or _IN_A_MODULE.fullmatch(text)):
            return self._model(text)
        with loading_from(self._folder, self._modules):
            found = load_object(text)
        location, description = text.rpartition(":")[0], self._describe(found)
        if location.endswith(".py"):
            description = [describe_file(self.path(location)), description]
        return found, description

    def algorithm(self, value: Any) -> Algorithm:
        with loading_from(self._folder, self._modules):
            return as_algorithm(value)

    def normalizer(self, value: Any, env: str) -> tuple[Any, Any]:
        """As `from_sb3` takes it, and its description."""
        if not is_text(value):
            return value, describe(value)
        path = self.path(os.fspath(value).replace("{env}", env))
        description = describe_file(path)
        from mctsplan.adapters.sb3.normalizers import read_normalizer

        return read_normalizer(path), description

    def path(self, text: str) -> Path:
        return self._folder / os.path.expanduser(text)

    def _describe(self, value: Any) -> Any:
        if id(value) not in self._described:
            self._described[id(value)] = value, describe(value)
        return self._described[id(value)][1]

    def _model(self, text: str) -> tuple[Any, Any]:
        path = self.path(text)
        if not path.is_file() and self.path(f"{text}.zip").is_file():
            path = self.path(f"{text}.zip")
        description = describe_file(path)
        if path not in self._models:
            self._models[path] = load_model(path)
        return self._models[path], description
