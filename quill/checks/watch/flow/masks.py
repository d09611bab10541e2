"""Splits a text, given its origin, into what the data produced and what the model typed."""

import re
from collections.abc import Iterable, Iterator

from quill.checks.figures import Figure, Pool, blank_out, find_figures
from quill.checks.trace import COMPUTED
from quill.checks.watch.flow.origin import Origin

_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%(?:\(\w+\))?[-+0#]?\d*(?:\.\d+)?[sdifger]|(?<=%)%")


def mask_of(text: str, origin: Origin) -> str:
    """The text, with `COMPUTED` in place of each character that the model did not type."""
    if not origin.data:
        return text
    figures = find_figures(text)
    between_digits = {index for figure in figures for index in _later_digits(figure)}
    spans = [span for span in _wording_in(text, origin) if between_digits.isdisjoint(span)]
    spans += [(figure.start, figure.end) for figure in _typed(figures, origin)]
    mask = [COMPUTED] * len(text)
    for start, end in spans:
        mask[start:end] = text[start:end]
    return "".join(mask)


def without_typed_figures(text: str, mask: str) -> str:
    return blank_out(text, (figure for figure in find_figures(text) if figure.is_typed(mask)), "_")


def computed_part(output: str, origin: Origin) -> str:
    """The output, less the figures and whole lines that the model typed."""
    if not origin.data:
        return ""
    typed_lines = _lines(origin.carried) - _lines(origin.vouched)
    kept = "\n".join(line for line in output.splitlines() if line.strip() not in typed_lines)
    return blank_out(kept, _typed(find_figures(kept), origin), "_")


def _wording_in(text: str, origin: Origin) -> Iterator[tuple[int, int]]:
    """Where the model's strings, or the parts of its templates, stand in the text as whole words."""
    pieces = {piece for literal in origin.wording for piece in (literal, *_PLACEHOLDER.split(literal))}
    # Bare digits, and words that the data also produced, say nothing about who put them there.
    for piece in pieces - origin.vouched:
        if re.search(r"[^\d\s.,-]", piece):
            edges = r"(?<![^\W\d])" * piece[0].isalpha(), r"(?![^\W\d])" * piece[-1].isalpha()
            pattern = re.escape(text if piece.strip() == text else piece).join(edges)
            yield from (match.span() for match in re.finditer(pattern, text))


def _later_digits(figure: Figure) -> list[int]:
    """Where each digit but the first stands. Typed words can't begin or end there."""
    return [index for index, letter in enumerate(figure.text, figure.start) if letter.isdigit()][1:]


def _typed(figures: list[Figure], origin: Origin) -> list[Figure]:
    """Those that the model typed somewhere, and that were not also seen to come from the data."""
    suspects = list(filter(Pool.of(origin.carried).holds, figures))
    vouched = Pool.of(origin.vouched if suspects else ())
    return [figure for figure in suspects if not vouched.holds(figure)]


def _lines(texts: Iterable[str]) -> set[str]:
    return {line.strip() for text in texts for line in text.splitlines()}
