"""Runs in the kernel and records a step. Start at `recorder.py`."""
