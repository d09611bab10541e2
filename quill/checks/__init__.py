"""Where each figure of an answer came from.

In the kernel, `recording` notes how each text was built and `guards` notice quiet mistakes. The result is a
`Trace` of each step. In the agent, `judge` accepts or refuses an answer from those traces, without pandas.
"""
