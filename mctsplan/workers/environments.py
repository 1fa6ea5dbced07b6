"""Taking Gymnasium's registry to a worker, which does not run the script that added to it."""

import copy
import pickle
import sys
import warnings
from contextlib import suppress
from typing import Any

from mctsplan.errors import ProblemError
from mctsplan.workers.pickling import dumps

Registry = dict[str, tuple[bytes, bytes | str]]
"""For each id, the pickles of its spec and of its entry point; or, for the second, why there is none."""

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
        spec.entry_point, spec.vector_entry_point = _stand_in(spec.id), None
        return dumps(spec), dumps(creator)
    except Exception as error:  # it matters only if this environment is asked for
        problem = (
            f"The environment {spec.id} cannot be sent to a worker ({error}). Register it in a module, "
            f"and name it as module:{spec.id}."
        )
        return pickle.dumps(type(spec)(spec.id, _stand_in(spec.id))), problem


def register(registry: Registry) -> None:
    if not registry:
        return
    import gymnasium

    warnings.filterwarnings("ignore", ".*Overriding environment")  # its module registers it again
    for name, (spec, creator) in registry.items():
        _creators[name] = creator
        with suppress(ImportError, AttributeError):  # its arguments need a library that is not here
            gymnasium.registry[name] = pickle.loads(spec)


def _stand_in(env_id: str) -> str:
    """An entry point that `__getattr__` serves, so that only the environments in use import anything."""
    return f"{__name__}:{env_id.encode().hex()}"


def __getattr__(name: str) -> Any:
    for env_id, creator in _creators.items():
        if _stand_in(env_id).endswith(f":{name}"):
            if isinstance(creator, str):
                raise ProblemError(creator)
            return pickle.loads(creator)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
