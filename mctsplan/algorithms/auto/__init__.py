"""What `auto` chooses, from a problem's traits and the budget. docs/algorithms.md gives the reasons."""
