"""Finding targets without marks: a finder gives boxes on some frames, and they are linked into tracks."""
