"""The error that this package raises."""


class LocalModelError(Exception):
    """The text says what happened and what to do next."""


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
