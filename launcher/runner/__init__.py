"""Runs many questions side by side, each in a fresh sandbox, for `batch` and `eval`."""
