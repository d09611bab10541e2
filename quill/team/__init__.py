"""The manager's specialists. `quill.assembly` imports only those that take part."""
