"""Words that suggest that a row is an aggregate. They support the arithmetic, which needs none of them."""

import re
from enum import Enum
from functools import lru_cache

_TOTAL = (
    r"(?:sub|sous)?-?tota(?:ls?|le[ns]?|les|i|is|al|lt|ux)|sum|summe|suma|summa|soma|somme|gesamt\pL*"
    "|insgesamt|zusammen|zwischensumme|ensemble|razem|ogółem|celkem|spolu|ukupno|skupaj|összesen|yhteensä"
    "|kokku|kopā|iš viso|i alt|toplam|jumlah|tổng cộng|tổng|σύνολο|итого|всего|всього|разом|общо|المجموع"
    '|الإجمالي|סה"כ|कुल'
)
_UNSPACED = "合计|合計|总计|總計|総計|小计|小計|総数|总数|總數|共计|합계|소계|총계|รวม|^計$|^계$"
_WHOLE = "all|overall|both sexes|persons|world|national|nationwide|alle|tous|todos|tutti|全国"
_BALANCE = (
    "(?:opening|closing|beginning|ending|starting|previous|new|final) balance|balance (?:at|as|on|[bc]/?[fd])"
    r"|(?:brought|carried|balance) forward|saldo|solde|\pL+saldo|(?:anfangs|end)bestand|kontostand|übertrag"
    "|остаток"
)
_PART = "of which|o/w|thereof|darunter|davon|dont|di cui|waarvan|varav|в том числе"
STATISTICS = {
    "avg": "average|mean|avg|mittelwert|durchschnitt|moyenne|promedio|media|média|平均值?",
    "median": "median|médiane|mediana",
    "min": "min|minimum",
    "max": "max|maximum",
    "stddev": r"sd|std|std\.? ?dev|standard deviation",
    "count": "count",
}
"""By the SQL function that computes each."""
_CHANGE = "(?:percent(?:age)? |% ?|net )?(?:change|growth|difference|share)(?: (?:from|on|over|since|vs) .*)?|variance"


class Label(Enum):
    TOTAL = "total"
    """The word alone: `Grand total`."""
    NAMED_TOTAL = "named total"
    """`North Total`, but also `Total Fitness`."""
    WHOLE = "whole"
    """`All ages`, `World`."""
    BALANCE = "balance"
    STATISTIC = "statistic"
    PART = "part"
    """`of which exports`: already counted in the row above."""


_FOOTNOTE = r"(?: ?[(\[][^)\]]{1,12}[)\]]|[0-9]{1,2}(?:, ?[0-9]{1,2})*)?"
_PATTERNS = {
    Label.PART: rf"^\PL*(?:(?:{_PART})(?:\PL|$)|其中|うち)",
    Label.TOTAL: rf"^\PL*(?:grand |sub |gran )?(?:{_TOTAL}|{_UNSPACED})(?: g[eé]n[eé]ral| geral)?{_FOOTNOTE}\W*$",
    Label.BALANCE: rf"^\PL*(?:{_BALANCE})(?:\PL|$)|[期月年][初末](?:余额|餘額|残高)|繰越",
    Label.NAMED_TOTAL: rf"^\PL*(?:grand |gran )?(?:{_TOTAL})[0-9]?(?:\W|$)|\W(?:{_TOTAL}){_FOOTNOTE}\W*$|{_UNSPACED}",
    Label.WHOLE: rf"^\PL*(?:{_WHOLE})(?:[ ,(]|$)",
    Label.STATISTIC: rf"^\PL*(?:{'|'.join(STATISTICS.values())}|{_CHANGE}){_FOOTNOTE}\W*$",
}
MAX_LABEL = 120
_ANY = "|".join(_PATTERNS.values())
ANY_LABEL = _ANY.replace(r"\PL", "[^a-z]").replace(r"\pL", "[^ -@]")
"""For DuckDB, on text in lower case. It matches a little more, since Unicode's classes take long to compile."""


@lru_cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.replace(r"\pL", r"[^\W\d_]").replace(r"\PL", r"[\W\d_]"))


_STEMS = frozenset(word[:3] for word in re.findall(r"[^\W\d_]+", re.sub(r"\\p[lL]", " ", _ANY)))


def _may_be_label(text: str) -> bool:
    """Most labels share no word's start with the vocabulary, which spares them its patterns."""
    return (
        not text.isascii()
        or "saldo" in text
        or any(word[:3] in _STEMS for word in re.findall("[a-z]+", text))
    )


@lru_cache(maxsize=4096)
def label_of(text: str) -> Label | None:
    if len(text) > MAX_LABEL:
        return None
    text = text.lower()
    if not _may_be_label(text):
        return None
    return next((label for label, pattern in _PATTERNS.items() if _compiled(pattern).search(text)), None)


def statistic_of(text: str) -> str | None:
    return next(
        (name for name, words in STATISTICS.items() if re.search(rf"(?i)\b(?:{words})\b", text)), None
    )


def is_difference(text: str) -> bool:
    return bool(
        re.search(r"(?i)\b(?:profit|net|margin|balance|surplus|deficit|variance|gewinn|saldo)\b", text)
    )


def has_total_label(cells: list[str]) -> bool:
    return any(label_of(cell.strip()) in (Label.TOTAL, Label.NAMED_TOTAL) for cell in cells[:4])
