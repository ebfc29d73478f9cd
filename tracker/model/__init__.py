"""The compiled half of a tracker: its settings, its memory, and the kernels that search and learn."""
