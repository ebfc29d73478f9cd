"""Measurements for developers: recovery from a loss, and costs."""
