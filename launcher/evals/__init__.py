"""How often the answers are right, and at what cost."""
