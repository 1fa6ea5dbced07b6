"""Reading a user's code, to find which variables its steps can reach and which they may change."""
