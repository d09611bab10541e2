"""How files and values are named and shown. Nothing here decides what enters a sandbox or leaves it."""
