"""Tracker state, the frame step and the presets."""
