"""More places for the suite. Each names a session fixture here that gives `(options, variables)`."""

PLACES = []
