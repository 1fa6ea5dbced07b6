"""What several games share: drawing boards, naming squares and scaling heuristic values."""
