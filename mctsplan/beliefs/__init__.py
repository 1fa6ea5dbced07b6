"""Beliefs: what the hidden state may be, given all that has been done and observed."""
