"""Scores, and the tables, plots and files that show them."""
