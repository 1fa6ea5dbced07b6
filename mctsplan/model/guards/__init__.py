"""Checks on a model that runs as Python, made while it is searched."""
