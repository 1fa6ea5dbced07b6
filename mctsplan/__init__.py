"""Monte-Carlo tree search for Gymnasium environments and compiled models."""

from importlib import import_module
from typing import Any

import lazy_loader

# numba and matplotlib take a second to import, and `--help` needs neither.
_find, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("mctsplan")
    globals()[name] = import_module("mctsplan.native.bits") if name == "bits" else _find(name)
    return globals()[name]
