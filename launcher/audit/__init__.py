"""What really holds in a sandbox, as seen from inside it."""
