"""The job shop, classic and flexible."""
