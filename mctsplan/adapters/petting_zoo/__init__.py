"""Planning in PettingZoo's AEC environments, and offering a model as one."""
