"""Catch the Lion (Dōbutsu shōgi)."""
