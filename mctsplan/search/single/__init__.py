"""Searches for the best sequence of one player's actions in a deterministic problem.

Each fills the loop's two slots, and is compiled only when it is first used.
"""
