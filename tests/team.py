"""Scripted words for the whole team, and PDFs to give it."""

import io
import json
import re
from contextlib import contextmanager

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

import launcher
from tests.running import defaults
from tests.scripted import ScriptedModel, code

DONE = code("""final_answer(f"There are {len(load_dataset('customers'))} customers.")""")


def call(tool, **arguments):
    """A sub-agent's reply."""
    return json.dumps({"tool": tool, **arguments})


def delegate(task="Find the usual churn rate.", to="web_researcher"):
    return code(f"print({to}({task!r}))")


def number_of(title, text):
    """The `n` under which `text` last showed a source."""
    return re.findall(rf"\[(\d+)\] {re.escape(title)}", text)[-1]


def images_in(request):
    parts = (part for m in request["messages"] if isinstance(m["content"], list) for part in m["content"])
    return [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]


@contextmanager
def conversation(folder, **options):
    """Yields `ask(replies, question)`, which gives the report and the model. One sandbox serves all."""
    with ScriptedModel() as model, launcher.Sandbox(**defaults(folder, model) | options) as sandbox:

        def ask(replies, question="What does the data say?"):
            model.replies, model.requests = replies if callable(replies) else list(replies), []
            return sandbox.ask(question), model

        yield ask


def pdf(*pages, password=None):
    """A page is its text, or the bytes of its drawing commands."""
    writer = PdfWriter()
    font = _entries(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
    for text in pages:
        page, stream = writer.add_blank_page(600, 800), DecodedStreamObject()
        stream.set_data(text if isinstance(text, bytes) else f"BT /F1 9 Tf 9 700 Td ({text}) Tj ET".encode())
        page[NameObject("/Resources")] = _entries(Font=_entries(F1=font))
        page.replace_contents(stream.flate_encode())
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-256")
    writer.write(data := io.BytesIO())
    return data.getvalue()


def _entries(**entries):
    return DictionaryObject(
        {NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v for k, v in entries.items()}
    )
