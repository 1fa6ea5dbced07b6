"""Finding what an environment draws ahead of its time, and drawing it anew for simulations."""
