"""Solvers, features and FFTs, free of any tracker's state."""
