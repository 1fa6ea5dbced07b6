"""Playing, comparing and recording episodes.

A comparison is configured in `study`, played in `running`, and stored and reported in `results`.
`fingerprints` lets a resumed comparison notice that code or data have changed. `recording` writes Minari
datasets.
"""
