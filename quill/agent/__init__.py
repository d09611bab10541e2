"""The manager: a smolagents `CodeAgent` with short prompts, whose code runs in the kernel."""
