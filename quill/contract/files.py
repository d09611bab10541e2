"""What one output file may hold. The kernel keeps within these, and the launcher enforces them."""

CHART_SIDE = 4096
"""Pixels, in either direction."""
CELL_CHARACTERS = 100_000
ROW_CHARACTERS = 1_000_000
