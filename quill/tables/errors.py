"""What the reader raises."""


class TableError(ValueError):
    """The model's code asked for something that can't be given. The message says what to do instead."""


class Unreadable(Exception):
    """A file can't be read. The message gives the cause and the remedy; the caller adds the file's name."""


class NoTable(Unreadable):
    """A file holds no table, which is no fault in one found by scanning a folder."""
