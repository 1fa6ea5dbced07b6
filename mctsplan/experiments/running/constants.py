"""Workers import the user's modules from their files, and miss what a program has set in them since."""

import ast
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from mctsplan.errors import SettingError
from mctsplan.experiments.fingerprints.walk import Fingerprint


def require_importable_constants(inputs: dict[str, Any]) -> None:
    literals_in = cache(_literals)
    for (file, name), value in Fingerprint(inputs).constants.items():
        if repr(written := literals_in(file).get(name, value)) != repr(value):
            raise SettingError(
                f"{name} is {value!r} here and {written!r} in {file}, which each worker imports anew. "
                "Pass the value as an argument, reload the module, or run in one process."
            )


def _literals(file: str) -> dict[str, Any]:
    """The variables that a module sets once, to a literal."""
    try:
        tree = ast.parse(Path(file).read_bytes())
    except (SyntaxError, ValueError):  # native code
        return {}
    nodes = list(ast.walk(tree))
    stores = Counter(
        node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    )
    literals = {}
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if value:
                with suppress(ValueError, TypeError):
                    literals[name] = ast.literal_eval(value)
    return {name: value for name, value in literals.items() if stores[name] == 1}
