"""The numbers of RockSample's actions and observations."""

NORTH, EAST, SOUTH, WEST, SAMPLE, CHECK = range(6)
"""Rock i is checked by CHECK + i."""
NOTHING, GOOD, BAD = range(3)
