"""The tiger problem."""
