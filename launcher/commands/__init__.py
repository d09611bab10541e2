"""One module a command. Each has `arguments(parser)` and `run(args, options)`, and imports little until it runs."""
