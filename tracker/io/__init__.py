"""Frame sources, the video writer and the formats of box files."""
