"""The loop, the tree and its storage. Nothing here knows a rule or an extension."""
