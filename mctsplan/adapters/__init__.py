"""Adapters turn what a user passes to `Planner` into something that the core can search.

`kinds.py` decides what was passed, and wraps it in a `Problem` (`problem.py`). Each kind has its own:
`models/`, `gymnasium/`, `open_spiel/` and `petting_zoo/`. They share `python_state/`, which copies and
compares any object, and `code_analysis/`, which reads a user's source. `sb3/` is for Stable-Baselines3.
"""
