"""What an environment's own code reveals: which attributes it touches, and to what effect."""
