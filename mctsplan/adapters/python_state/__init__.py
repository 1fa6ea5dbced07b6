"""Copies, snapshots and digests of arbitrary Python objects, and their random generators."""
