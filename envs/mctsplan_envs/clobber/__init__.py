"""Clobber."""
