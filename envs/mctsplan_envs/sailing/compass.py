"""How headings, winds and tacks are numbered, and the constants that the rules and their solution share.

    7 0 1     NW N NE
    6 . 2      W . E      north is +y, east is +x
    5 4 3     SW S SE

A wind has the number of the direction that it blows towards.
"""

import numpy as np

DIRECTIONS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
EAST = np.array([0, 1, 1, 1, 0, -1, -1, -1])
NORTH = np.array([1, 1, 0, -1, -1, -1, 0, 1])

TACKS = ("neutral", "starboard", "port")
NEUTRAL, STARBOARD, PORT = range(3)

TACK_DELAY = 3.0
WIND_SHIFTS = np.array([[0.3, 0.4, 0.3], *3 * [[0.4, 0.3, 0.3]], [0.4, 0.2, 0.4], *3 * [[0.3, 0.3, 0.4]]])
"""[wind, shift]: the chances that it turns anticlockwise, stays, or turns clockwise."""
