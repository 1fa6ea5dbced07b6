"""Sharing tasks among processes and machines. It knows nothing of search."""

from mctsplan.workers.sharing import blocks_of, share

__all__ = ["blocks_of", "share"]
