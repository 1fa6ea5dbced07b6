"""Pickling by value, for functions and classes that a script or a notebook defines."""

import io
import marshal
from types import CodeType
from typing import Any

import cloudpickle

from mctsplan.errors import ProblemError


def dumps(thing: object) -> bytes:
    file = io.BytesIO()
    _Pickler(file).dump(thing)
    return file.getvalue()


def dumps_or_explain(thing: object) -> bytes:
    try:
        return dumps(thing)
    except Exception as error:
        raise ProblemError(
            f"The work cannot be sent to other processes ({error}). Open files, locks and connections "
            "cannot be pickled: make them where they are used, or run in one process."
        ) from error


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        """Keep a function's file name, which cloudpickle drops. Tracebacks and the adapters need it."""
        if isinstance(thing, CodeType):
            return marshal.loads, (marshal.dumps(thing),)
        return super().reducer_override(thing)
