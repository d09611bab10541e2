"""From options, variables and files to one checked `Settings`."""
