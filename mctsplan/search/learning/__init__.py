"""Learning while planning: values are fitted to simulated steps, and rollouts at the root correct them."""
