"""The live window. `player` holds its state, `screen` draws it, and only `window` calls the GUI."""
