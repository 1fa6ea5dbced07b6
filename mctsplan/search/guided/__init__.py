"""PUCT and Gumbel: searches that follow priors, and may wait for an evaluator to value their leaves."""
