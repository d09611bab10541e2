"""Runs many questions side by side, for `batch` and `eval`."""
