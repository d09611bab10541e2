"""Which checkout last used which image, so that stale images can be told from those still wanted."""

import hashlib
import json
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

GRACE_SECONDS = 3600


@dataclass(frozen=True)
class ImageUse:
    file: Path
    reference: str
    checkout: Path
    stages: tuple[str, ...]
    """The builder's cache for the image, which the engine does not remove with it."""
    time: float


@dataclass(frozen=True)
class UsageLog:
    folder: Path

    @classmethod
    def of_this_user(cls) -> "UsageLog":
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "quill-sandbox", "images")
        folder.mkdir(parents=True, exist_ok=True)
        return cls(folder)

    def record(self, reference: str, checkout: Path, stages: Sequence[str] = ()) -> None:
        file = self.folder / (hashlib.sha256(f"{reference} {checkout}".encode()).hexdigest()[:16] + ".json")
        if stages or not file.exists():
            file.write_text(json.dumps([reference, str(checkout), list(stages)]))
        else:
            file.touch()

    def split(self) -> tuple[list[ImageUse], list[ImageUse]]:
        """Return the uses that count and the stale ones.

        A use counts for an hour, and for as long as it is an existing checkout's latest of its target.
        """
        uses = sorted(self._uses(), key=lambda use: use.time)
        latest = {(use.checkout, use.reference.partition(":")[0]): use for use in uses}.values()
        wanted = [
            use
            for use in uses
            if use.time > time.time() - GRACE_SECONDS or (use in latest and use.checkout.exists())
        ]
        return wanted, [use for use in uses if use not in wanted]

    def _uses(self) -> Iterator[ImageUse]:
        for file in self.folder.glob("*.json"):
            try:
                reference, checkout, stages = json.loads(file.read_text())
            except ValueError:  # Another run is writing it now.
                continue
            yield ImageUse(file, reference, Path(checkout), tuple(stages), file.stat().st_mtime)
