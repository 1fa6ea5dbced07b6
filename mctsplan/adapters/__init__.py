"""Adapters: each turns an outside kind of problem into something the core can search."""
