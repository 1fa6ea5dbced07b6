"""Shops, stops and distance matrices from CSV files and workbooks, as people save them."""

from mctsplan_envs.sheets.encodings import decode
from mctsplan_envs.sheets.reading import read_sheet

__all__ = ["decode", "read_sheet"]
