"""The sandbox's image: what goes into it, and building it when this source has none."""

from launcher.image.current import ensure_image
from launcher.image.source import source_digest, write_source

__all__ = ["ensure_image", "source_digest", "write_source"]
