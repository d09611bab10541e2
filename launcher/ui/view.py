"""The page's HTML. It is rendered as the report is, so every value is cleaned and escaped."""

from collections.abc import Hashable
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from launcher.boundary.text import one_line, shorten
from launcher.render import page, wording
from launcher.runs import history
from launcher.ui import downloads
from launcher.ui.visits.conversation import Conversation
from launcher.ui.visits.visitor import Visitor

_MOST_LISTED = 100
_MOST_EARLIER_UPLOADS = 50


def shell() -> str:
    return _environment().get_template("page.html.j2").render()


def login(wrong: bool) -> str:
    return _environment().get_template("login.html.j2").render(wrong=wrong)


def live_version(conversation: Conversation) -> str:
    """Differs whenever the running work's panel would, its clock included."""
    return f"{conversation.id}.{conversation.changes}.{[entry.seconds for entry in conversation.unfinished]}"


def state(visitor: Visitor, conversation: Conversation, seen: dict[str, str], words: str) -> dict[str, Any]:
    """Return what page.js shows, with only the panels whose version it has not `seen`."""
    # Read first: whatever happens while the panels are drawn then brings another request at once.
    live, busy = live_version(conversation), conversation.busy
    config, turns, profile = visitor.config, list(conversation.turns), conversation.profile
    past = [turn for turn in turns if turn.done]
    running = next(iter(turns[len(past) :]), None)
    found = [c for c in visitor.conversations if _matches(c, words.split())]
    listed = [(c, c.address, c.turns[-1].done, bool(c.turns[-1].request)) for c in found[:_MOST_LISTED]]
    earlier = [] if turns else [f for f in visitor.uploads.files if f not in conversation.sources.uploads]
    blind = conversation.sources.blind or config.always_blind
    tidy = visitor.uploads.without_folders
    panels: dict[str, tuple[Hashable, tuple[object, ...]]] = {
        "conversations": (
            (*listed, conversation, words),
            (found[:_MOST_LISTED], found[_MOST_LISTED:], conversation, words),
        ),
        "kept": (visitor.id, (config, visitor)),
        "data": (
            (conversation.id, id(profile), bool(turns), *earlier),
            (config, visitor, conversation, earlier[:_MOST_EARLIER_UPLOADS], profile),
        ),
        "past": (tuple(turn.id for turn in past), (past, tidy)),
        "live": (live, (config, conversation, running, tidy)),
        "mode": ((blind, bool(turns)), (config, blind, bool(turns))),
    }
    versions = {name: str(hash(key)) for name, (key, _) in panels.items()} | {"live": live}
    macros = _environment().get_template("panels.html.j2").module
    return {
        "conversation": conversation.address,
        "title": f"{shorten(one_line(turns[0].question), 60)} – Quill" if turns else "Quill",
        "busy": busy,
        "asking": running is not None,
        "versions": versions,
        "panels": {
            name: getattr(macros, name)(*values)
            for name, (_, values) in panels.items()
            if seen.get(name) != versions[name]
        },
    }


def _matches(conversation: Conversation, words: list[str]) -> bool:
    return not words or any(history.holds(report, words) for report in conversation.reports)


@cache
def _environment() -> Environment:
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    environment = page.template().environment.overlay(loader=loader)
    environment.globals = {**environment.globals, "wording": wording, "downloads": downloads.labels}
    return environment
