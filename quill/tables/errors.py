"""What the reader raises."""


class TableError(ValueError):
    """The model's code asked for something that can't be given. The message says what to do instead."""
