"""Simulated annealing of a sequence of actions, for a model that has only rules."""
