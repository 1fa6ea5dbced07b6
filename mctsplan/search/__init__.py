"""The compiled search core: one loop (`loop`), a file for each phase, and the Python that drives it."""
