"""Find the rows of a typed table that are totals of its other rows, and would be counted twice."""
