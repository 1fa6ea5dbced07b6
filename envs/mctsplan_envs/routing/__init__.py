"""Vehicle routing from one depot, with a capacity, time windows and a fleet limit."""
