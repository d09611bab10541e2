"""An open model from the Hub, run on this machine. Only its download touches the network."""

import math
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from launcher.local_model.decoding import Decoder
from quill.contract.requests import Complete, Completion

FILES = ["*.safetensors", "*.json", "*.txt", "*.model", "*.jinja"]
"""Weights, settings and vocabulary. Neither pickles nor Python files are ever fetched."""
BYTES_A_PARAMETER = 4
WORKING_MEMORY = 1.2
GB = 1e9


class LocalModelError(Exception):
    """The text says what happened and what to do next."""


class LocalModel:
    def __init__(self, model_id: str, progress: Callable[[str], None]) -> None:
        self._id, self._progress = model_id, progress
        self._lock = threading.Lock()
        self._loaded: tuple[Any, Decoder] | None = None

    def load(self) -> None:
        """Download and load the model, once."""
        self._load()

    def complete(self, request: Complete, max_tokens: int, cancelled: threading.Event) -> Completion:
        """Reply greedily, one call at a time. Once `cancelled` is set, return what there is so far."""
        tokenizer, decoder = self._load()
        with self._lock:
            prompt = self._prompt(tokenizer, request)
            if len(prompt) >= decoder.context:
                raise LocalModelError(
                    f"The conversation has {len(prompt):,} tokens, and {self._id} can read "
                    f"{decoder.context:,}. Pass fewer tables, or use a model with a longer context."
                )
            room = min(max_tokens, decoder.context - len(prompt))
            reply: list[int] = []
            text, ends = "", list[int]()
            for token in decoder.continuation(prompt, cancelled):
                reply.append(token)
                text = tokenizer.decode(reply, skip_special_tokens=True)
                ends = [text.index(stop) for stop in request.stop if stop and stop in text]
                if ends or len(reply) >= room:
                    break
        return Completion(
            text=text[: min(ends, default=None)],
            input_tokens=len(prompt),
            output_tokens=len(reply),
            truncated=not ends and len(reply) >= room,
        )

    def _prompt(self, tokenizer: Any, request: Complete) -> list[int]:
        from jinja2 import TemplateError

        if any(turn.images for turn in request.messages):
            raise LocalModelError(f"{self._id} is run for text only. Use --base-url for a vision model.")
        messages = [{"role": turn.role, "content": turn.text} for turn in request.messages]
        try:
            encoded = tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, enable_thinking=False, return_dict=True
            )
        except TemplateError as error:
            raise LocalModelError(f"{self._id} refuses this chat ({error}). Choose another model.") from error
        return list(encoded["input_ids"])

    def _load(self) -> tuple[Any, Decoder]:
        with self._lock:
            if self._loaded is None:
                self._loaded = self._read(self._download())
            return self._loaded

    def _download(self) -> Path:
        """Return the model's folder. A model that is already here is used with no request."""
        import httpx2
        from huggingface_hub import constants, errors, snapshot_download

        constants.HF_HUB_DISABLE_TELEMETRY = True
        if Path(self._id).is_dir():
            return Path(self._id)

        def snapshot(offline: bool) -> Path:
            return Path(
                snapshot_download(
                    self._id, allow_patterns=FILES, ignore_patterns="*/*", local_files_only=offline
                )
            )

        try:
            try:
                return snapshot(offline=True)
            except errors.LocalEntryNotFoundError:
                self._progress(f"Downloading {self._id}; this happens once")
                return snapshot(offline=False)
        except errors.GatedRepoError as error:
            raise LocalModelError(
                f"{self._id} is gated. Accept its terms on its Hub page and set HF_TOKEN."
            ) from error
        except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
            raise LocalModelError(
                f"The Hub has no model {self._id!r} that you can read. Give its id as local:OWNER/NAME."
            ) from error
        except (OSError, httpx2.HTTPError) as error:
            raise LocalModelError(
                f"{self._id} can't be downloaded: {_first_line(error)}\n"
                "Check the id, the network and the free disk space, and try again."
            ) from error

    def _read(self, folder: Path) -> tuple[Any, Decoder]:
        self._progress(f"Loading {self._id}")
        try:
            import torch
            import transformers
            from safetensors import SafetensorError
        except ImportError as error:
            raise LocalModelError(f"A local model needs the `local` extra: {error}.") from error

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self._check_memory(folder)
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            if not tokenizer.chat_template:
                raise LocalModelError(f"{self._id} has no chat template. Choose an instruction-tuned model.")
            # Most processors emulate bfloat16, and then read a prompt several times more slowly.
            model = transformers.AutoModelForCausalLM.from_pretrained(
                folder, dtype=torch.float32, use_safetensors=True, trust_remote_code=False
            )
        except (OSError, ValueError, RuntimeError, ImportError, SafetensorError) as error:
            raise LocalModelError(
                f"{self._id} can't be loaded: {_first_line(error)}\n"
                "Choose a text model that transformers runs without code from the model's repository."
            ) from error
        return tokenizer, Decoder(model, tokenizer.eos_token_id)

    def _check_memory(self, folder: Path) -> None:
        from safetensors import safe_open

        parameters = 0
        for file in folder.glob("*.safetensors"):
            with safe_open(file, "numpy") as weights:
                parameters += sum(math.prod(weights.get_slice(name).get_shape()) for name in weights.keys())  # noqa: SIM118
        if not parameters:
            raise LocalModelError(
                f"{self._id} has no safetensors weights, and other formats can run code. "
                "Choose another model, or serve this one and use --base-url."
            )
        needed, free = parameters * BYTES_A_PARAMETER * WORKING_MEMORY, psutil.virtual_memory().available
        if needed > free:
            raise LocalModelError(
                f"{self._id} needs about {needed / GB:.1f} GB of memory, and {free / GB:.1f} GB is free. "
                "Choose a smaller model, or serve a quantized copy and use --base-url."
            )


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
