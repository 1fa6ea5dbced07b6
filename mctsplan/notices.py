"""Things a user should know that are no errors. They go to the `mctsplan` logger, so to standard error."""

import logging
from functools import cache


@cache
def notify(message: str) -> None:
    """Say `message`, once in a process."""
    logging.getLogger("mctsplan").warning("mctsplan: %s", message)
