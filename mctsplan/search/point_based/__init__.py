"""Planning under a hidden state in tables that the simulations fill."""
