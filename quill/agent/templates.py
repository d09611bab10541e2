"""Renders the team's prompts from the Jinja templates in `prompts/`."""

from functools import cache
from pathlib import Path

from jinja2 import StrictUndefined, Template


def prompt(name: str, /, **values: object) -> str:
    return _template(name).render(values).strip()


@cache
def _template(name: str) -> Template:
    source = Path(__file__).with_name("prompts").joinpath(f"{name}.j2").read_text("utf-8")
    template: Template = Template(source, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return template
