"""What tours and routes share: places, the distances between them, their neighbours and their map.

A model keeps `matrix`, `coordinates` and `formula` from `distance_tables(places)` under those names, and
its compiled code calls `distance(self, a, b)`. Checkers use `reference`, which shares no code with that.
"""
