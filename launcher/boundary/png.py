"""Checks a chart without handing it to an image library."""

import struct
import zlib
from collections.abc import Iterator

from quill.contract.limits import CHART_SIDE

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_CHANNELS = {0: 1, 2: 3, 4: 2, 6: 4}
"""By colour type: grey and RGB, with and without alpha."""
_MOST_CHUNKS = 10_000


def rewrite(data: bytes) -> bytes:
    """Return the header and pixels alone, without text, profiles or animation. Raises `ValueError`."""
    if not data.startswith(_SIGNATURE):
        raise ValueError("it is not a PNG image")
    (first, header), *rest = _chunks(data)
    if first != b"IHDR" or len(header) != 13:
        raise ValueError("the PNG has no header")
    width, height, depth, colour, methods = struct.unpack(">IIBB3s", header)
    if not (0 < width <= CHART_SIDE and 0 < height <= CHART_SIDE):
        raise ValueError(f"it is {width} by {height} pixels, and the limit is {CHART_SIDE} a side")
    if depth != 8 or colour not in _CHANNELS or any(methods):
        raise ValueError("the PNG is not 8-bit grey or RGB without interlacing")
    pixels = b"".join(body for kind, body in rest if kind == b"IDAT")
    _check_pixels(pixels, 1 + width * _CHANNELS[colour], height)
    return _SIGNATURE + _chunk(b"IHDR", header) + _chunk(b"IDAT", pixels) + _chunk(b"IEND", b"")


def _chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    start = len(_SIGNATURE)
    for _ in range(_MOST_CHUNKS):
        end = start + 12 + int.from_bytes(data[start : start + 4])
        kind, body = data[start + 4 : start + 8], data[start + 8 : end - 4]
        if data[start:end] != _chunk(kind, body) or end > len(data):
            raise ValueError("the PNG is damaged or cut short")
        yield kind, body
        if kind == b"IEND":
            if end != len(data):
                raise ValueError("other data follows the PNG")
            return
        start = end
    raise ValueError(f"the PNG has more than {_MOST_CHUNKS:,} chunks")


def _chunk(kind: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)


def _check_pixels(pixels: bytes, row_bytes: int, height: int) -> None:
    stream = zlib.decompressobj()
    try:
        rows = stream.decompress(pixels, row_bytes * height + 1)
    except zlib.error as error:
        raise ValueError("the PNG's pixels are damaged") from error
    whole = stream.eof and not stream.unused_data and len(rows) == row_bytes * height
    if not whole or max(rows[::row_bytes]) > 4:  # Each row starts with one of five filter types.
        raise ValueError("the PNG's pixels do not match its header")
