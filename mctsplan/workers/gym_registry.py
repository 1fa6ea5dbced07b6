"""Sending Gymnasium's registry to a worker, which does not run the script that registered environments."""

import copy
import pickle
import sys
import warnings
from contextlib import suppress
from typing import Any

from mctsplan.errors import ProblemError
from mctsplan.workers.pickling import dumps

Registry = dict[str, tuple[bytes, bytes | str]]
"""For each id, its pickled spec and its pickled entry point, or an error message in place of the latter."""

_creators: dict[str, bytes | str] = {}


def packed_registry() -> Registry:
    if "gymnasium" not in sys.modules:
        return {}
    return {name: _packed(spec) for name, spec in sys.modules["gymnasium"].registry.copy().items()}


def _packed(original: Any) -> tuple[bytes, bytes | str]:
    spec, creator = copy.copy(original), original.entry_point
    try:
        if isinstance(creator, str) and creator.startswith("__main__:"):
            creator = getattr(sys.modules["__main__"], creator.partition(":")[2])
        if not callable(creator) or getattr(creator, "__module__", "").startswith("gymnasium."):
            return dumps(spec), b""
        spec.entry_point, spec.vector_entry_point = _lazy_entry_point(spec.id), None
        return dumps(spec), dumps(creator)
    except Exception as error:  # it matters only if this environment is asked for
        problem = (
            f"The environment {spec.id} cannot be sent to a worker ({error}). Register it in a module, "
            f"and name it as module:{spec.id}."
        )
        return pickle.dumps(type(spec)(spec.id, _lazy_entry_point(spec.id))), problem


def register(registry: Registry) -> None:
    if not registry:
        return
    import gymnasium

    warnings.filterwarnings("ignore", ".*Overriding environment")  # its module registers it again
    for name, (spec, creator) in registry.items():
        _creators[name] = creator
        with suppress(ImportError, AttributeError):  # its arguments need a library that is not here
            gymnasium.registry[name] = pickle.loads(spec)


def _lazy_entry_point(env_id: str) -> str:
    """An entry point that `__getattr__` resolves, so that only environments in use are unpickled."""
    return f"{__name__}:{env_id.encode().hex()}"


def __getattr__(name: str) -> Any:
    for env_id, creator in _creators.items():
        if _lazy_entry_point(env_id).endswith(f":{name}"):
            if isinstance(creator, str):
                raise ProblemError(creator)
            return pickle.loads(creator)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
