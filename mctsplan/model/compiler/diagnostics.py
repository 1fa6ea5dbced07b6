"""Turning numba's complaints about a model into errors that say what to change."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.core.ir import Loc

from mctsplan.errors import ProblemError

# The last three are for a name that a module lacks, linear algebra without SciPy, and a cast between arrays.
_COMPLAINTS = NumbaError, UnsupportedBytecodeError, AttributeError, ImportError, AssertionError
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_OWN_CALLER = re.compile(r"No impl[^\n]*<intrinsic \w*address\w*>.*?raised a specific error:", re.DOTALL)
"""numba reports a fault in a model as a failure of the toolkit's function that asked for its address."""
_REMEDIES = {
    r"Unknown attribute '(\w+)' of type model_": (
        r"self.\1 must be a number, an array, a tuple of numbers or a method that takes self. "
        "Store what the code needs from it in such an attribute"
    ),
    r"setitem\(readonly array": "The arrays of self are read-only. Keep what changes in the state",
    r"in array_to_array": "An array of the state cannot be replaced. Write state.name[:] = ... instead",
    r"dtype=Function|astype.*Function": "Name a type of NumPy's, such as np.int64 for int",
    r"length_of_iterator": "Make the array with np.empty(len(edges)), and fill it in a loop",
    r"\(none, float64\)": "End every path of the method with a return of a number",
    r"yield in a closure": "Write a list comprehension or a loop in place of the generator expression",
    r"(?s)no attribute 'args'.*[-+*/]=": "An array of whole numbers cannot take a fraction. Give it floats",
    r"re-entrant|runaway recursion": "Write a recursion as a plain function, with a path that ends it",
    r"self.\w+ is assigned": "Leave self as it is",
    r"mctsplan[/\\]model[/\\]compiler[/\\]\w+\.py": (
        "A method returns the wrong kind of value. Let mctsplan.check_model(model) find it"
    ),
}
_USUAL_REMEDY = "Keep its methods to numbers and NumPy arrays"


@contextmanager
def explaining(name: str) -> Iterator[None]:
    """Compile the model called `name` in this context, so that numba's errors become `ProblemError`."""
    try:
        yield
    except _COMPLAINTS as error:
        gist = _gist(error)
        raise ProblemError(
            f"{name} cannot be compiled. {_remedy(gist)}, or remove @compiled to run it as Python. "
            f"numba says:\n\n{gist}"
        ) from None


def _gist(error: Exception) -> str:
    """numba's first complaint and the line that it points at, without the calls that led there."""
    said = str(error) or f"{type(error).__name__} in {traceback.extract_tb(error.__traceback__)[-1].name}"
    if not isinstance(error, NumbaError):  # which gives its own line
        owners = (frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__))
        places = [place for owner in owners if isinstance(place := getattr(owner, "loc", None), Loc)]
        said += places[-1].strformat() if places else ""
    text = _OWN_CALLER.sub("", _COLOUR.sub("", said), count=1)
    lines = [line for line in text.splitlines() if line.strip() and "Failed in nopython" not in line]
    pointer = next((at for at, line in enumerate(lines) if line.strip() == "^"), len(lines))
    return "\n".join(line for line in lines[: pointer + 1] if not line.lstrip().startswith("During:"))


def _remedy(gist: str) -> str:
    for pattern, remedy in _REMEDIES.items():
        if found := re.search(pattern, gist):
            return found.expand(remedy)
    return _USUAL_REMEDY
