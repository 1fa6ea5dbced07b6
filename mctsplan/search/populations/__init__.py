"""Searches that score a population of plans in each round, and move towards the better ones."""
