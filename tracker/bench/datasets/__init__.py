"""Finding and reading the sequences of a data set."""
