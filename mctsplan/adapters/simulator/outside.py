"""The state that an environment's code keeps outside the object, where no copy protects it."""

from collections.abc import Callable
from typing import Any

from mctsplan.adapters.reading.reach import Reach
from mctsplan.adapters.reading.syntax import written_names
from mctsplan.adapters.state.snapshots import Snapshot


def save_outside(reach: Reach, layers: list[Any]) -> Callable[[], None]:
    """A function that undoes what the code in reach has since written outside `layers`."""
    written = written_names(reach.functions)
    saved = [(variable, variable.read()) for variable in reach.outside if variable.name in written]
    contents = Snapshot([value for _, value in saved], set(map(id, layers)))

    def restore() -> None:
        contents.restore()
        for variable, value in saved:
            if variable.read() is not value:
                variable.write(value)

    return restore
