"""The error for a fault in an instance's data."""

from mctsplan import SettingError


class InstanceError(SettingError):
    """The data given to a model are not valid.

    `item` says where, so that a reader can name the line: (stop,), (job,), (job, operation) or a board's
    (row,), as positions from 0; or () for the instance as a whole.
    """

    def __init__(self, message: str, *item: int) -> None:
        super().__init__(message)
        self.item = item
