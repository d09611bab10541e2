"""What a conversation is about. It never changes: other files, or another mode, make a new conversation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from launcher.boundary.inputs import Kind
from launcher.ui.visits.page_config import PageConfig
from launcher.ui.visits.uploads import Upload, check_room
from quill.contract.report import Report


@dataclass(frozen=True)
class Sources:
    uploads: tuple[Upload, ...] = ()
    offered: bool = False
    """Its tables are --data, or else the sample."""
    blind: bool = False

    @classmethod
    def recorded(cls, report: Report, config: PageConfig, uploads: Sequence[Upload]) -> Self:
        """Recognise a stored answer's files. Where they are not the page's own, resuming finds them."""
        by_place = {file.path.parts[-3:]: file for file in uploads}

        def uploaded(kind: Kind) -> list[Upload]:
            paths = [Path(path) for path in report.locations.get(kind, [])]
            paths = [path for path in paths if path not in config.locations(kind)]
            found = [by_place[path.parts[-3:]] for path in paths if path.parts[-3:] in by_place]
            return found if len(found) == len(paths) else []

        tables = uploaded("data")
        return cls((*tables, *uploaded("docs")), not tables and config.offers(report), report.blind)

    def paths(self, kind: Kind) -> list[Path]:
        return [file.path for file in self.uploads if file.kind == kind]

    def with_upload(self, upload: Upload, megabytes: int) -> Self:
        """Return the sources with an upload added.

        It replaces a file of the same name, and a table replaces the offered data.
        """
        others = [file for file in self.uploads if file.name != upload.name]
        check_room(upload.name, upload.size, others, megabytes)
        return replace(self, uploads=(*others, upload), offered=self.offered and upload.kind != "data")

    def without(self, upload_id: str) -> Self:
        return replace(self, uploads=tuple(file for file in self.uploads if file.id != upload_id))

    def with_offered(self) -> Self:
        return replace(self, uploads=tuple(f for f in self.uploads if f.kind != "data"), offered=True)
