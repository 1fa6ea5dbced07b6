"""A job shop whose durations are learned only as the work is done."""
