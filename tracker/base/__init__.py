"""What every other part speaks in: boxes, errors, limits, tables of boxes and safe writing."""
