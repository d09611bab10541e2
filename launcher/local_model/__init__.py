"""Runs a `local:` model. Nothing here decides what may leave, or is imported for any other model."""
