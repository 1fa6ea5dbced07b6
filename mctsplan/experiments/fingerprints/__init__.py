"""Descriptions of functions, objects, files and libraries, from which a later run can detect a change."""

import math
from collections.abc import Mapping
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mctsplan.experiments.fingerprints.files import digest_of
from mctsplan.experiments.fingerprints.fingerprint import Fingerprint
from mctsplan.saving import reading


def describe(value: Any) -> Any:
    """Describe a value as JSON data that survives a round trip, and is the same in another process."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Enum | Path) or (isinstance(value, float) and not math.isfinite(value)):
        return str(value)
    if isinstance(value, bool | int | float | str | None):
        return value
    if isinstance(value, list | tuple):
        return [describe(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): describe(item) for key, item in value.items()}
    return f"{name_of(value)} sha256:{Fingerprint({'': value}, imports=False).digest()}"


def describe_file(path: Path) -> str:
    """The folder is left out, so that a comparison can be moved."""
    with reading(path, "Check its path."):
        return f"{path.name} sha256:{digest_of(path)}"


def name_of(value: Any) -> str:
    if isinstance(value, partial):
        return name_of(value.func)
    return str(getattr(value, "__name__", type(value).__name__)).strip("<>")
