"""Runs in the agent and accepts or refuses an answer. Start at `review.py`."""
