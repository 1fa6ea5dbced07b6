"""What `analyse` and `match` share: moves of several actions, their notation and budget, and positions."""
