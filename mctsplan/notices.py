"""Notices: warnings for the user. They go to the `mctsplan` logger, and so by default to standard error."""

import logging
from functools import cache


@cache
def notify(message: str) -> None:
    """Log `message`, unless this process has logged it before."""
    logging.getLogger("mctsplan").warning("mctsplan: %s", message)
