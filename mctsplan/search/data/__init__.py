"""The records that compiled code reads and writes. `search.py` joins them into one."""
