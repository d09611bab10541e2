"""What the first prompt says of the inputs besides the tables. The agent imports this, so it needs no DuckDB."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from quill.contract.tables import DataProfile, ReadError
from quill.tables.notes import hidden_tables
from quill.tables.quoting import counted, listed, printable
from quill.tables.terms import terms

FEW_TABLES = 8
"""So many can all be described, with no search for those that the question needs."""
_NAME = 200
_LINE = 500
_MOST_REASONS = 4
_MOST_FAMILIES = 4


def overview(profile: DataProfile, question: str, scores: Mapping[str, float]) -> str:
    """Explain the families, offer the search, and name the files that are no tables. `scores` ranks the tables."""
    lines = list(_families(profile, question, scores))
    if len(profile.listed) > FEW_TABLES or len(profile.texts) > FEW_TABLES:
        lines.append(
            f"print(find_tables(query)) searches the names, columns, titles and values of all"
            f" {len(profile.listed):,} tables. Use it before you say that the data can't answer."
        )
    if hidden := [table.name for table in hidden_tables(profile)]:
        lines.append(
            f"Hidden sheets, for load_dataset only if the user asks: {_names(hidden, question, _LINE)}"
        )
    if profile.texts:
        lines.append(f"Text files, for read_text(name) -> str: {_names(profile.texts, question, _LINE)}")
    return "\n".join([*lines, *_not_read(profile.skipped, profile.private, question)])


def blind_overview(profile: DataProfile) -> str:
    """A file's name may be a value, such as a customer's, so this gives none."""
    unread = profile.skipped or profile.texts or profile.private
    return (
        "Some of the user's files are not among these tables. Say so if the answer needs them."
        if unread
        else ""
    )


def _families(profile: DataProfile, question: str, scores: Mapping[str, float]) -> Iterator[str]:
    members = defaultdict(list)
    for table in profile.tables:
        members[table.family].append(table)
    families = sorted((t for t in profile.listed if members[t.name]), key=lambda t: -scores.get(t.name, 0))
    for family in families[:_MOST_FAMILIES]:
        own, source = members[family.name], family.columns[-1]
        # A hive folder's name is a value of the data.
        if "=" not in own[0].file:
            example = next(map(str, source.values), own[0].file)
            yield (
                f"{family.name} has the rows of {counted(len(own), 'like file')} or sheets; {source.name} is like"
                f" {listed([example], 1, _NAME)}. Each is a table too:"
                f" {_names([table.name for table in own], question, _LINE // (2 * len(families)))}"
            )


def _not_read(skipped: Sequence[ReadError], private: int, question: str) -> list[str]:
    by_reason = defaultdict(list)
    for file in skipped:
        by_reason[file.message].append(file.file)
    groups = list(by_reason.items())
    if others := [name for _, names in groups[_MOST_REASONS:] for name in names]:
        groups[_MOST_REASONS:] = [("For other reasons.", others)]
    lines = [
        # What follows the first sentence is advice for the user.
        f"Not read: {_names(names, question, _LINE // len(groups))}. {printable(reason.split('. ')[0])[:100]}"
        for reason, names in groups
    ]
    return lines + [f"Not read: {counted(private, 'private file')}"] * bool(private)


def _names(names: Sequence[str], question: str, room: int) -> str:
    """Those that the question points to come first."""
    asked = terms(question)
    ranked = sorted(names, key=lambda name: -len(terms(name) & asked))
    count = 1
    while count < len(ranked) and len(listed(ranked[: count + 1], count + 1, _NAME)) <= room:
        count += 1
    return listed(ranked, count, _NAME)
