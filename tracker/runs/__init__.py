"""Whole runs: the forward loop, and projects."""
