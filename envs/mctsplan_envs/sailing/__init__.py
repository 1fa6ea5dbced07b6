"""Sailing, with its exact solution and a plot of any policy."""
