"""Planning in Gymnasium environments."""
