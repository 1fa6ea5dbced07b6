"""The installed packages that an environment calls, and how much of their code is read."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

from mctsplan.adapters.python_state.introspection import Kind, kind_of, module_of
from mctsplan.workers.user_code import file_of, is_installed, package_of

_MOST_FUNCTIONS = 500
"""Following names through a package such as scikit-learn reaches ten thousand, and takes minutes."""


class ThirdPartyPackages:
    """Limits how much installed code is read. A package that defines the environment is always read."""

    def __init__(self, held: Iterable[Any]) -> None:
        classes = (value if isinstance(value, type) else type(value) for value in held)
        environments = {cls for cls in classes if hasattr(cls, "step")}
        self._always_read = {
            package_of(module_of(parent)) for cls in environments for parent in type.mro(cls)
        }
        self._read, self._is_open = 0, True
        self._unread: set[str] = set()

    @property
    def are_too_large(self) -> bool:
        return self._is_open and self._read > _MOST_FUNCTIONS

    @property
    def any_unread(self) -> bool:
        return bool(self._unread)

    def stop_reading(self) -> None:
        self._is_open = False

    def count_function(self, module: str) -> None:
        self._read += self._includes(module)

    def should_read(self, module: str) -> bool:
        """Whether a module's code is to be read."""
        if self._is_open or not self._includes(module):
            return True
        self._unread.add(package_of(module))
        return False

    def unread_generators(self) -> Iterator[tuple[dict[str, Any], str]]:
        """The scope and name of each global generator in the packages that were not read."""
        for name, module in list(sys.modules.items()) if self._unread else ():
            if package_of(name) in self._unread and file_of(module):
                scope = object.__getattribute__(module, "__dict__")
                yield from ((scope, key) for key, value in scope.items() if kind_of(value) is Kind.GENERATOR)

    def _includes(self, module: str) -> bool:
        return package_of(module) not in self._always_read and is_installed(file_of(sys.modules.get(module)))
