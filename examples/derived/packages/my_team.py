"""Quill with one more tool and a house rule."""

from smolagents import tool

from quill import build_quill


@tool
def vat_rate(country: str) -> float:
    """Returns a country's standard rate of VAT, as a fraction.

    Args:
        country: a two-letter code
    """
    return {"DE": 0.19, "FR": 0.2}[country]


def is_brief(answer, memory, agent):
    if len(answer.findings) > 3:
        raise ValueError("Give at most three findings.")
    return True


def build():
    return build_quill(extra_tools=[vat_rate], final_answer_checks=[is_brief])
