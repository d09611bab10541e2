"""Run folders: how they are named, kept, reused and replayed."""
