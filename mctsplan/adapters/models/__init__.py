"""Models, compiled or in Python."""
