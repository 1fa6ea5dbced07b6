"""The live stack of wrappers: what each layer does, and how it takes part in simulations."""
