"""Ways to evaluate a leaf: informed rollouts, and an evaluator that is called on batches."""
