"""Algorithms: named settings of the one search loop, their text form, and the choice that `auto` makes."""
