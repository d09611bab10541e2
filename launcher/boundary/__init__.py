"""Everything that decides what enters a sandbox or leaves it. Whatever comes out is treated as hostile."""
