"""Instances from files, whose format is recognised from their content."""

from mctsplan_envs.files.reading import read

__all__ = ["read"]
