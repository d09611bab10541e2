"""Arrow files and streams. Feather is the same format."""

from pathlib import Path

from arro3.io import read_ipc, read_ipc_stream, write_parquet

from quill.tables.errors import Unreadable
from quill.tables.formats.converted import ParquetTable, new_file

_GROUP_ROWS = 65_536


def read_arrow(path: Path, folder: Path, start: bytes) -> ParquetTable:
    if start.startswith(b"FEA1"):
        raise Unreadable("it is in version 1 of Feather, which was retired in 2020. Save it again.")
    target = new_file(folder, ".parquet")
    try:
        batches = (read_ipc if start.startswith(b"ARROW1") else read_ipc_stream)(str(path))
        # pandas keeps its index and periods there.
        metadata = {key: text for key, text in batches.schema.metadata_str.items() if key == "pandas"}
        write_parquet(
            batches, target, compression="snappy", key_value_metadata=metadata, max_row_group_size=_GROUP_ROWS
        )
    except BaseException as error:
        # The library raises plain exceptions, and a Rust panic is not even one of those.
        if isinstance(error, KeyboardInterrupt | SystemExit | MemoryError):
            raise
        cause = str(error).partition("\n")[0][:200]
        raise Unreadable(f"it is damaged, cut short or not Arrow ({cause}). Export it again.") from None
    return ParquetTable(target)
