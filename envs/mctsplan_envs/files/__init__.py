"""Instances from files, whose format is recognised from their content."""
