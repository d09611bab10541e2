"""The page's HTML. It is rendered as the report is, so every value is cleaned and escaped."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from launcher.render import page, wording
from launcher.ui.visits.page_config import PageConfig
from launcher.ui.visits.timeline import Entry, Turn
from launcher.ui.visits.uploads import SUFFIXES
from launcher.ui.visits.visitor import Visitor

WEB = Path(__file__).with_name("web")


def asset(name: str) -> str:
    return (WEB / name).read_text(encoding="utf-8")


def head() -> str:
    return _render("head.html.j2", script=asset("page.js"), embedded=asset("embedded.css"))


def login(wrong: bool) -> str:
    return _render("login.html.j2", wrong=wrong, style=asset("page.css"))


def drop_zone(config: PageConfig) -> str:
    return _render("drop.html.j2", config=config, accept=",".join(sorted({*SUFFIXES, ".gz"})))


def files(config: PageConfig, visitor: Visitor | None) -> str:
    return _render("files.html.j2", config=config, visitor=visitor)


def past(entries: list[Entry], tab: str) -> str:
    return _render("entries.html.j2", shown=entries, tab=tab)


def live(config: PageConfig, visitor: Visitor | None, entries: list[Entry], finished: int, tab: str) -> str:
    """All that follows the first `finished` entries."""
    return _render(
        "live.html.j2", config=config, visitor=visitor, entries=entries, shown=entries[finished:], tab=tab
    )


def notice(message: str) -> str:
    return _render("notice.html.j2", message=message)


def _render(name: str, **values: object) -> str:
    return _environment().get_template(name).render(wording=wording, **values)


@cache
def _environment() -> Environment:
    environment = page.template().environment.overlay(loader=FileSystemLoader(WEB))
    environment.tests = {**environment.tests, "turn": lambda entry: isinstance(entry, Turn)}
    return environment
