"""RockSample."""
