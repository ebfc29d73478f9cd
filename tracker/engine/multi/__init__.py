"""Many targets in one video, and a detector beside them."""
