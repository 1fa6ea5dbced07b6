"""Reading instances from files, whose format is recognised from their content."""
