"""Adapters: each turns an outside kind of problem into something the core can search.

`problem.py` chooses among `simulator` (an environment's own code), `twins` (a compiled stand-in) and
`libraries` (OpenSpiel, PettingZoo). A simulator reads `masks`, and plays on one of the `stages`. Those rest
on what is known of the environment's `stack` of wrappers, from its library (`families`) or its source
(`reading`), and on `state`, which copies and compares any object.
"""
