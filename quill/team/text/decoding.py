"""Bytes as text."""


def decoded(data: bytes) -> str | None:
    """None if they are not text."""
    # chardet's first use takes 80 ms, which the sample's documents would add to every question.
    if data.isascii() and 0 not in data:
        return data.decode()
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data))["encoding"]
    return data.decode(encoding, "replace") if encoding else None
