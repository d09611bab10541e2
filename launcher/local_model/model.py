"""An open model from the Hub or a folder, run on this machine."""

import threading
from collections.abc import Callable
from pathlib import Path

import psutil
from jinja2 import TemplateError

from launcher.local_model import storage
from launcher.local_model.architecture import SERVE_IT, read_architecture
from launcher.local_model.chat import ChatFormat
from launcher.local_model.decoding import Decoder
from launcher.local_model.devices import fastest_engine
from launcher.local_model.engine import DATA
from launcher.local_model.errors import LocalModelError, first_line
from launcher.local_model.prompt_cache import PromptCache
from quill.contract.requests import Complete, Completion

WORKING_MEMORY = 1.25
"""The memory that a short conversation takes, as a multiple of the converted weights."""
GB = 1e9


class LocalModel:
    def __init__(self, model_id: str, progress: Callable[[str], None]) -> None:
        self._id, self._progress = model_id, progress
        self._lock = threading.Lock()
        self._loaded: tuple[ChatFormat, Decoder] | None = None

    def load(self) -> tuple[ChatFormat, Decoder]:
        """Download, convert and load the model, once."""
        with self._lock:
            try:
                self._loaded = self._loaded or self._read()
            except LocalModelError as error:
                raise LocalModelError(f"{self._id} can't be run: {error}") from error
            # ONNX Runtime's and safetensors' errors share no narrower class.
            except Exception as error:
                message = f"{self._id} can't be loaded ({type(error).__name__}: {first_line(error)})."
                raise LocalModelError(f"{message} Check its files and the free disk space.") from error
            return self._loaded

    def complete(self, request: Complete, max_tokens: int, cancelled: threading.Event) -> Completion:
        """Reply greedily, one call at a time. Once `cancelled` is set, return what there is so far."""
        if any(turn.images for turn in request.messages):
            raise LocalModelError(f"{self._id} is run for text only. Use --base-url for a vision model.")
        chat, decoder = self.load()
        try:
            prompt = chat.encode(request.messages)
        except TemplateError as error:
            raise LocalModelError(f"{self._id} refuses this chat ({error}). Choose another model.") from error
        if len(prompt) >= decoder.context:
            raise LocalModelError(
                f"The conversation has {len(prompt):,} tokens, and {self._id} can read "
                f"{decoder.context:,} here. Pass fewer tables, or serve a model and use --base-url."
            )
        room = min(max_tokens, decoder.context - len(prompt))
        reply: list[int] = []
        text, ends = "", list[int]()
        with self._lock:
            for token in decoder.continuation(prompt, cancelled):
                reply.append(token)
                text = chat.decode(reply)
                ends = [text.index(stop) for stop in request.stop if stop and stop in text]
                if ends or len(reply) >= room:
                    break
        return Completion(
            text=text[: min(ends, default=None)],
            input_tokens=len(prompt),
            output_tokens=len(reply),
            truncated=not ends and len(reply) >= room,
        )

    def _read(self) -> tuple[ChatFormat, Decoder]:
        # The settings come first, so that a model that can't be run is refused before gigabytes are fetched.
        source = storage.download(self._id, storage.SETTINGS)
        shape, chat = read_architecture(source), ChatFormat(source)
        source = storage.download(self._id, storage.SETTINGS + storage.WEIGHTS, self._progress)
        converting = f"Converting {self._id} to 8 bits; this happens once"
        folder = storage.converted(source, shape, lambda: self._progress(converting))
        _check_memory(folder)
        self._progress(f"Loading {self._id}")
        engine = fastest_engine(folder, shape)
        return chat, Decoder(engine, PromptCache(folder / "prompts", engine.cache), chat.end_tokens)


def _check_memory(folder: Path) -> None:
    needed, free = (folder / DATA).stat().st_size * WORKING_MEMORY, psutil.virtual_memory().available
    if needed > free:
        raise LocalModelError(
            f"it needs about {needed / GB:.1f} GB of memory, and {free / GB:.1f} GB is free. {SERVE_IT}"
        )
