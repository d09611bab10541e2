"""The manager's specialists. `build_quill` imports only those that take part."""
