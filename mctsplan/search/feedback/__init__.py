"""A search for continuous actions that fits feedback around its plan."""
