"""Playing, comparing and recording episodes."""
