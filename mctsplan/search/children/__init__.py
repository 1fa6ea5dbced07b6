"""Ways to tell the children of an action apart: by state, by observation, or not at all."""
