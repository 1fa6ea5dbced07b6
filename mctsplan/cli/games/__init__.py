"""What `analyse` and `match` share: whole moves, their text and their budget, and positions."""
