"""Best-first search of a deterministic problem whose states recur."""
