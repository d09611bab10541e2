"""Data that is not in a file: frames, standard input and databases. Each is copied to a temporary file first."""
