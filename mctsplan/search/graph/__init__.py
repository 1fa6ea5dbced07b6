"""Bellman backups on a graph of states, for problems whose states recur."""
