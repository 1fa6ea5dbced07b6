"""The simulator of a Gymnasium environment, and the checks that it passes before it is trusted."""
