import os
from contextlib import closing

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import launcher
from quill.channel import QuestionOver
from quill.contract.limits import MB
from quill.contract.tables import ColumnProfile, DataProfile, TableProfile
from quill.team.documents.definitions import definitions
from quill.team.documents.passages import PASSAGE_CHARACTERS, split
from quill.team.documents.reading import MOST_CHARACTERS
from quill.team.text.extract import Extract, Extractor
from quill.team.text.index import Index, words
from quill.team.text.pieces import pieces
from tests.running import ROOT, ask, defaults, table
from tests.scripted import ScriptedModel, code
from tests.team import DONE, conversation, pdf

CORPUS = "\n\n".join(path.read_text() for path in sorted((ROOT / "data/corpus").iterdir()))
SAMPLE = {path.stem: path.read_text().splitlines()[0].split(",") for path in (ROOT / "data").glob("*.csv")}


def briefed(question, text=CORPUS, tables=SAMPLE):
    profile = DataProfile(
        tables=[
            TableProfile(
                name=name, file=name, rows=1, columns=[ColumnProfile(name=c, type="text") for c in own]
            )
            for name, own in tables.items()
        ]
    )
    passages = list(split("notes.md", text))
    with closing(Index((p.heading, p.text) for p in passages)) as index:
        return definitions(question, profile, passages, index)


@pytest.mark.parametrize(
    ("question", "titles"),
    [
        ("Which segment is churning fastest?", {"Churn rate", "Segments", "The customers table"}),
        ("What is our MRR?", {"Monthly recurring revenue (MRR)"}),
        ("How many are dormant?", {"Active customer"}),
        ("What is the total revenue in Europe?", {"Region codes", "The sales table"}),
        ("What is the highest value, and how many rows are there?", set()),
    ],
)
def test_a_question_gets_the_definitions_of_its_terms_and_no_others(question, titles):
    assert {passage.source.title for passage in briefed(question)} == titles


@pytest.mark.parametrize(
    "text",
    [
        "Ask finance first. `net_fee` is after refunds. `tax` is VAT.",
        "| Column | Meaning |\n| --- | --- |\n| net_fee | after refunds |\n| tax | VAT |",
        "- **net_fee**: after refunds\n- **tax**: VAT",
        "tax: VAT\nNet fee: after refunds",
    ],
)
def test_of_a_column_only_its_own_entry_is_sent(text):
    [entry] = briefed("What is the total net fee?", text, {"orders": ["net_fee", "tax"]})
    assert "after refunds" in entry.text and "VAT" not in entry.text


def test_text_without_spaces_is_searched_too():
    with closing(Index([("", "毛利等于收入减去成本"), ("", "流失率是取消的客户比例")])) as index:
        assert [n for n, _ in index.search(words("哪个地区的流失率最高"), 3)] == [1]


def test_a_passage_takes_its_headings_title_and_a_comment_in_code_is_no_heading():
    text = "Intro\n\nFees\n====\nOne\n```\n# comment\n```\n## Tax ##\nTwo"
    assert [(p.source.title, p.source.url) for p in split("a.md", text)] == [
        ("a.md", "docs/a.md"),
        ("Fees", "docs/a.md#fees"),
        ("Tax", "docs/a.md#tax"),
    ]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(), st.integers(1, 200))
def test_pieces_are_bounded_and_lose_nothing_and_no_query_breaks_the_index(text, times):
    found = list(pieces(text * times, PASSAGE_CHARACTERS))
    assert all(len(piece) <= PASSAGE_CHARACTERS for piece in found)
    assert "".join("".join(found).split()) == "".join((text * times).split())
    with closing(Index([("", "tea")])) as index:
        assert index.search(["tea", *words(text)], 1)


@pytest.fixture
def extractor(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    return Extractor(300, check=lambda: None)


def test_a_pdf_that_asks_for_too_much_is_read_up_to_there(extractor):
    assert extractor.pdf(pdf("One", "Two"), 4).parts == ["One"]
    assert Extractor(0, check=lambda: None).pdf(pdf("One"), 100).fault == "it takes too long to read"


def test_pdfs_share_their_limit_and_one_that_kills_the_reader_costs_only_itself(extractor, tmp_path):
    contents = [pdf("One"), b"%PDF-1.7", pdf("Two"), pdf("Six", "Seven"), pdf("X")]
    paths = [tmp_path / f"{n}.pdf" for n in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    assert extractor.pdf_files(list(map(str, paths)), 13) == [
        Extract(["One"], ""),
        Extract([], "it is damaged, or needs too much memory"),
        Extract(["Two"], ""),
        Extract(["Six"], "it is too long"),
        Extract(["X"], ""),
    ]


def test_a_reader_that_is_late_or_abandoned_is_ended(extractor, tmp_path):
    def stop():
        raise QuestionOver

    os.mkfifo(endless := tmp_path / "endless.pdf")
    children = psutil.Process().children()
    late = Extractor(0.2, check=lambda: None).pdf_files([str(endless)] * 2, 100)
    assert late == [Extract([], "it takes too long to read")] * 2
    with pytest.raises(QuestionOver):
        Extractor(5, stop).pdf_files([str(endless)], 100)
    assert set(psutil.Process().children()) <= set(children)


def test_stop_ends_the_reading_of_a_pdf_and_the_next_question_has_all_of_it(tmp_path):
    (book := tmp_path / "book.pdf").write_bytes(pdf(*["Preface"] * 2000, "A refund is money returned."))
    readings = []

    def stop_the_first_reading(event):
        if event.text == "Reading book.pdf":
            readings.append(event)
            if len(readings) == 1:
                sandbox.stop()

    with (
        ScriptedModel([code("print(retriever('refund'))"), DONE]) as model,
        launcher.Sandbox(
            ROOT / "data/customers.csv",
            docs=book,
            on_event=stop_the_first_reading,
            **defaults(tmp_path, model),
        ) as sandbox,
    ):
        assert "Stopped" in sandbox.ask("One?").error
        assert "money returned" in sandbox.ask("Two?").steps[0].output
    assert len(readings) == 2


@pytest.mark.full
def test_a_small_pdf_that_swells_is_stopped_at_the_memory_limit(extractor):
    swollen = extractor.pdf(pdf("One", b"BT (x) Tj ET " + b"[[] [] [] [] [] []] 0 d " * MB), 1000)
    assert swollen.parts == ["One"] and "too much memory" in swollen.fault


def test_hundreds_of_unreadable_documents_are_counted_and_do_not_cost_the_answer(tmp_path):
    for n in range(510):
        table(tmp_path, f"docs/{n}.md", "\n")
    report, _ = ask(tmp_path, [DONE], data=ROOT / "data/customers.csv", docs=tmp_path / "docs")
    assert report.caveats[10:] == ["500 more documents were not read in full."]


def test_documents_are_searched_and_cited_and_each_unreadable_one_is_a_caveat(tmp_path):
    files = {
        "terms.pdf": pdf("Preface", "A refund is money returned within 30 days.", ""),
        "old.txt": "Le café est vendu à côté de l'hôtel, où le thé est déjà très réputé.".encode("cp1252"),
        "locked.pdf": pdf("Secret", password="word"),
        "scan.pdf": pdf(""),
        "broken.pdf": b"%PDF-1.7 and no more",
        "huge.txt": b"x " * MOST_CHARACTERS,
    }
    (docs := tmp_path / "docs").mkdir()
    for name, content in files.items():
        (docs / name).write_bytes(content)
    replies = [
        code('for query in ("refunded", "cafe", "walrus"):\n    print(retriever(query))'),
        code('final_answer("Refunds come within 30 days [1].")'),
    ]
    report, model = ask(tmp_path, replies, data=table(tmp_path, "t.csv", "a,b\n1,2\n"), docs=docs)
    assert model.last_turn().splitlines()[1:] == [
        "[1] terms.pdf, page 2: A refund is money returned within 30 days.",
        f"[2] old.txt: {files['old.txt'].decode('cp1252')}",
        "No passage matches.",
    ]
    assert [source.url for source in report.sources] == ["docs/terms.pdf#page=2"]
    said = {caveat.split()[2]: caveat for caveat in report.caveats if caveat.startswith("The document")}
    reasons = {
        "terms.pdf": "1 of its 3",
        "locked.pdf": "encrypted",
        "scan.pdf": "OCR",
        "broken.pdf": "damaged",
    }
    assert all(reason in said.pop(name) for name, reason in reasons.items())
    assert list(said) == ["huge.txt"]


def test_a_definition_costs_no_step_and_stays_for_a_follow_up(tmp_path):
    with conversation(tmp_path) as ask:
        answer = code('final_answer("It is cancellations over customers [1].")')
        report, _ = ask([answer], "What does churn mean?")
        assert report.usage.model_calls == 1 and report.sources[0].title == "Churn rate"
        _, model = ask([DONE], "And by region?")
    assert "[1] Churn rate: The churn rate" in model.last_turn() and "North America" in model.last_turn()
