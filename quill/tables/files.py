"""Account for every input: its tables are staged, or it is offered as text, or it is named with the reason."""

import csv
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from quill.contract.folders import is_document, suffix_of
from quill.contract.limits import MB
from quill.contract.read_options import ReadOptions
from quill.contract.tables import MAX_ROW_BYTES, TABLE_SUFFIXES, DataProfile, InputFile, ReadError
from quill.tables.errors import NoTable, Unreadable
from quill.tables.formats.converted import ParquetTable, SkippedView
from quill.tables.formats.readers import SAS_CATALOG, Readers
from quill.tables.quoting import printable
from quill.tables.raw import RawTable
from quill.tables.texts import MAY_BE_TEXT, is_whole_text


@dataclass(frozen=True, eq=False)
class Part:
    """One table of one file, before it is stored."""

    file: InputFile
    table: RawTable | ParquetTable


class Files:
    """The inputs, with each archive's members in its place. `profile` says what became of those with no table."""

    def __init__(self, db: duckdb.DuckDBPyConnection, options: ReadOptions, memory: int) -> None:
        self._db, self._options, self._memory = db, options, memory
        self.all: list[InputFile] = []
        self._errors: list[ReadError] = []
        self._skipped: list[ReadError] = []
        self._texts: list[str] = []
        self._documents: list[str] = []
        self._private = 0

    @property
    def profile(self) -> DataProfile:
        return DataProfile(
            errors=self._errors,
            skipped=self._skipped,
            private=self._private,
            texts=self._texts,
            documents=self._documents,
        )

    @property
    def failures(self) -> set[str]:
        return {error.file for error in self._errors}

    def unpack(
        self, given: Sequence[InputFile], scratch: Path, announce: Callable[[InputFile], None]
    ) -> None:
        for file in given:
            if not file.name.lower().endswith(".zip"):
                self.all.append(file)
                continue
            from quill.tables.archives import unpack

            with self.blaming(file):
                announce(file)
                contents = unpack(file, scratch, given)
                if not (contents.files or contents.skipped or contents.private):
                    raise NoTable("it is empty.")
                self.all += contents.files
                self._skipped += contents.skipped
                self._private += contents.private
        self._documents = [file.name for file in self.all if is_document(file.name)]

    def read(self, staging: Path, announce: Callable[[InputFile], None]) -> list[Part]:
        readers = Readers(self._db, self._options, self._memory, self.all)
        parts, folder = [], staging
        for number, file in enumerate(self.all):
            # The scratch disk is measured often, which a thousand empty folders would slow.
            if not number or any(folder.iterdir()):
                (folder := staging / str(number)).mkdir()
            with self.blaming(file):
                announce(file)
                parts += self._read(readers, file, folder)
        return parts

    def _read(self, readers: Readers, file: InputFile, folder: Path) -> list[Part]:
        suffix = suffix_of(file.name)
        if suffix == SAS_CATALOG:
            if not any(suffix_of(other.name) == ".sas7bdat" for other in self.all):
                raise NoTable("it holds only value labels. Pass the .sas7bdat file with it.")
            return []
        try:
            if suffix not in TABLE_SUFFIXES:
                raise NoTable("it is empty or binary.")
            if not (found := list(readers.read(file, folder))):
                raise NoTable("it is empty.")
        except NoTable:
            if file.name in self._documents:
                return []
            may_be_text = suffix in MAY_BE_TEXT or suffix not in TABLE_SUFFIXES
            if not (may_be_text and is_whole_text(file, folder, self._options.get("encoding"))):
                raise
            self._texts.append(file.name)
            return []
        parts = []
        for table in found:
            if isinstance(table, SkippedView):
                name = printable(f"the view {table.part[:200]} in {file.name}")
                self._skipped.append(ReadError(file=name, message=_sentence(f"{table.reason}.")))
            else:
                parts.append(Part(file, table))
        if suffix == ".txt" and any(isinstance(t, RawTable) and len(t.names) == 1 for t in found):
            self._texts.append(file.name)
        return parts

    @contextmanager
    def blaming(self, file: InputFile) -> Iterator[None]:
        """Record a failure in the block as the file's."""
        try:
            with _explained(file):
                yield
        except Unreadable as error:
            if file.scanned and isinstance(error, NoTable):
                self._skipped.append(ReadError(file=file.name, message=_sentence(printable(str(error)))))
            else:
                self._errors.append(
                    ReadError(file=file.name, message=printable(f"Can't read {file.name}: {error}"))
                )


@contextmanager
def _explained(file: InputFile) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "text")
        raise Unreadable(f"it is not all valid {encoding}. Name its encoding with --encoding.") from None
    except (duckdb.OutOfMemoryException, MemoryError):
        raise Unreadable("reading it needs more memory. Raise --memory.") from None
    except RecursionError:
        raise Unreadable("its values are nested too deeply.") from None
    except OSError as error:
        raise Unreadable(f"{error.strerror or error}.") from None
    except (duckdb.Error, csv.Error) as error:
        if "line size" in str(error).lower() or "field limit" in str(error):
            raise Unreadable(f"it has a row of over {MAX_ROW_BYTES // MB} MB, which is the limit.") from None
        cause = str(error).splitlines()[0].replace(file.path, file.name)[:200]
        raise Unreadable(f"it is damaged, cut short or encrypted ({cause}). Export it again.") from None


def _sentence(reason: str) -> str:
    return reason[0].upper() + reason[1:]
