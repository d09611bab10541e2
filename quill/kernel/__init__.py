"""The child process that runs the model's code."""
