"""Marks, the two-way solve, and the saved file."""
