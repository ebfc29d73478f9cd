"""Compiled kernels and the FFTs that they run."""
