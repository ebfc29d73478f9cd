"""Delimited text that holds boxes, read as people save it."""
