"""Action masks: where an environment publishes them, and what they allow."""
