"""The CPython child that runs the model's code, and the agent's handle on it."""
