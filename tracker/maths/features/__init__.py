"""From pixels to feature channels."""
