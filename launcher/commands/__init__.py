"""One module for each command, with `run(args, options)`. `usage.py` declares their arguments."""
