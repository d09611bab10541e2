"""The manager: the agent that writes the analysis, runs it in the kernel and calls the rest of the team.

`analyst` holds what it does in each step. `adapter` fits that into a smolagents `CodeAgent`, which runs the loop.
"""
