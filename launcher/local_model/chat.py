"""Turns a conversation into a model's tokens, with the model's own chat template, and tokens into text."""

import json
import re
import time
from pathlib import Path
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from launcher.local_model.errors import LocalModelError
from quill.contract.requests import ChatTurn

# These tags mark what the model is trained on, and write nothing.
_TRAINING_TAG = re.compile(r"(\{%-?\s*)(end)?generation(\s*-?%\})")


class ChatFormat:
    def __init__(self, folder: Path) -> None:
        settings = _settings(folder / "tokenizer_config.json")
        file = folder / "chat_template.jinja"
        source = file.read_text("utf-8") if file.exists() else settings.get("chat_template")
        if not isinstance(source, str):
            raise LocalModelError("it has no chat template. Choose an instruction-tuned model.")
        source = _TRAINING_TAG.sub(lambda tag: tag[1] + ("endif" if tag[2] else "if true") + tag[3], source)
        # The template comes with the model, so it is not trusted.
        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        marks = {
            name: mark["content"] if isinstance(mark, dict) else mark
            for name in ("bos_token", "eos_token")
            if (mark := settings.get(name))
        }
        helpers = {"raise_exception": _refuse, "strftime_now": time.strftime}
        self._template = jinja.from_string(source, globals=marks | helpers)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        ends = _settings(folder / "generation_config.json").get("eos_token_id")
        self.end_tokens = {
            *self._tokens(marks.get("eos_token", "")),
            *(ends if isinstance(ends, list) else [ends]),
        }

    def encode(self, turns: list[ChatTurn]) -> list[int]:
        """Return the prompt for the model's next turn. Raises TemplateError if the template refuses it."""
        messages = [{"role": turn.role, "content": turn.text} for turn in turns]
        # On a CPU, reasoning aloud takes minutes a step.
        return self._tokens(
            self._template.render(messages=messages, add_generation_prompt=True, enable_thinking=False)
        )

    def decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens))

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)


def _settings(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes())) if file.exists() else {}


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)
