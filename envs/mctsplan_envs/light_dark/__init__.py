"""The light-dark problem."""
