"""Local search around the best sequence of actions, which `backup=best` adds to the tree."""
