"""Playing, comparing and recording episodes.

A comparison is configured in `study`, played in `running`, and kept and reported in `results`.
"""
