"""Gives each value of a step an `Origin`, by reading its syntax after it has run. Start at `statements`."""
