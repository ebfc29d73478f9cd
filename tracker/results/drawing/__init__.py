"""Overlays, effects and plots."""
