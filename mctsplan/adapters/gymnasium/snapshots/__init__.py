"""Where simulations are played: in a private copy, or in the live object between clone and restore."""
