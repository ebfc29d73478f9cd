"""Tables of boxes, and the formats that other tools read."""
