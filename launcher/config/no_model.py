"""What to tell a user who has set no model, naming any model server that already runs on this machine."""

import json
import shlex
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress

from launcher import assets
from policy.addresses import parse_url
from policy.errors import Refused
from policy.http_messages import HttpRequest
from quill.contract.limits import MB

LOCAL_MODEL = "local:HuggingFaceTB/SmolLM3-3B"
USUAL_PORTS = "11434,8080"
"""Ollama's and llama.cpp's."""
_SECONDS = 1
_MODELS_SHOWN = 3
_WAYS = f"""one of three ways:
  Hugging Face:     export HF_TOKEN=hf_...   (or `hf auth login`; with docker run, add -e HF_TOKEN)
  Your own server:  --base-url http://localhost:11434/v1 --model NAME   (Ollama, llama.cpp, vLLM, OpenAI)
  No account:       ./quill-sandbox --model {LOCAL_MODEL}   (a 6 GB download; needs 5 GB of memory)"""


def advice(variables: Mapping[str, str]) -> str:
    """Return the message for a user who has set no model.

    A server that is found is only named: the user decides whether it gets their data.
    """
    ports = "" if assets.IN_IMAGE else variables.get("QUILL_LOCAL_PORTS", USUAL_PORTS)
    if found := "".join(f"  {options}\n" for port in ports.split(",") for options in _offers(port.strip())):
        return f"No model is set up. A server on this machine has models; to use one, add:\n{found}Or choose {_WAYS}"
    return f"No model is set up. Choose {_WAYS}"


def _offers(port: str) -> Iterator[str]:
    if not port.isdecimal():
        return
    from policy import transport  # Slow to import.

    url = f"http://127.0.0.1:{port}/v1"
    with suppress(Refused, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        request = HttpRequest("GET", parse_url(f"{url}/models"), _SECONDS, MB)
        listed = json.loads(transport.exchange(request, ["127.0.0.1"], None, threading.Event()).body)["data"]
        names = [name for model in listed if (name := model["id"]).isprintable() and "embed" not in name]
        yield from (f"--base-url {url} --model {shlex.quote(name)}" for name in names[:_MODELS_SHOWN])
