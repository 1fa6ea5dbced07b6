"""Monte-Carlo tree search: one compiled loop, the rules that it runs, and its extensions."""
