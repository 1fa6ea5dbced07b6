"""Finding the random numbers that an environment draws in advance, and redrawing them for each simulation.

A *future* is such a value, like a day's demand drawn in `reset`. A search of a plain copy would know it.
`survey.py` finds futures by experiments (`detect`) in private episodes, and `redraw` replaces the part of
each that the agent has not yet seen.
"""
