"""Each visitor's files, sandbox and conversation, kept apart from the others'. No HTTP."""
