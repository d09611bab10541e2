"""In the kernel. `Witness` watches a step run, follows its `flow`, and gives a `Trace`."""
