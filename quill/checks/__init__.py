"""Where an answer came from.

`watch` runs in the kernel, and tells what the data produced from what the model typed. It sends a `Trace` of
each step to the agent. There `judge`, which never imports pandas, asks what backs each thing that was typed.
"""
