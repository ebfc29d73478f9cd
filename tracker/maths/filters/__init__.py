"""Correlation filters: the maths, free of tracker state."""
