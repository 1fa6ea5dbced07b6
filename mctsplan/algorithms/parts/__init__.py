"""The parts that algorithms are made of, besides their two rules."""
