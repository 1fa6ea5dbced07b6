"""Searches for the best sequence of one player's actions."""
