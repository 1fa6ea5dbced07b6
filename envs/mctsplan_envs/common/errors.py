"""The error for a fault in an instance's data."""

from mctsplan import SettingError


class InstanceError(SettingError):
    """`item` says where the fault is, so that a reader can name the line.

    It is (stop,), (job,) or (job, operation), as positions from 0; or () for the instance as a whole.
    """

    def __init__(self, message: str, *item: int) -> None:
        super().__init__(message)
        self.item = item
