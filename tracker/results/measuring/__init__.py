"""Tracks in real units: the calibration, and the motion that follows from it."""
