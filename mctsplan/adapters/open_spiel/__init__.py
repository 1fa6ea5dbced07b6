"""Planning in OpenSpiel's games."""
