"""In the agent. `review` accepts an answer or refuses it, given the `Record` of the steps' traces."""
