"""Kuhn poker and Leduc poker."""
