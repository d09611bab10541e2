import io
import os
import re
import zipfile
from contextlib import closing

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pypdf import PdfWriter

import launcher
from quill.channel import QuestionOver
from quill.contract.limits import MB
from quill.contract.tables import ColumnProfile, DataProfile, TableProfile
from quill.team.documents.library import PASSAGE_CHARACTERS, PROMPT_CHARACTERS, Library
from quill.team.documents.reading import MOST_CHARACTERS, Document, markdown_sections
from quill.team.documents.retriever import queries_for
from quill.team.text.extract import Extract, Extractor
from quill.team.text.search import Index, pieces, words
from quill.workspace import Sources
from tests.running import ROOT, ask, defaults, table
from tests.scripted import ScriptedModel, code, prompt_text
from tests.team import DONE, conversation, pdf


def filler(topic, paragraphs=12):
    return "\n\n".join(
        f"Memo {topic}{n} concerns parking, lunches and holidays. " * 9 for n in range(paragraphs)
    )


MANUAL = f"""# Manual
## History
{filler("a")}
## Pricing
### Card fees
Every card payment bears a fee. {filler("b", 1)}

It is fixed_amount + rate * value / 10000. {filler("c", 1)}
## Codes
`aci` says how the shopper authenticated.
## Staff
{filler("d")}
## Chargebacks
A chargeback is a disputed payment.
## Offices
{filler("e")}
"""


def briefing(question, documents, columns=("aci", "amount"), earlier=()):
    profiles = [ColumnProfile(name=name, type="text") for name in columns]
    profile = DataProfile(tables=[TableProfile(name="t", file="t.csv", rows=1, columns=profiles)])
    with Library(
        [Document(name, markdown_sections(name, text)) for name, text in documents.items()]
    ) as library:
        return library.prompt_text(list(queries_for(question, earlier, profile)), Sources())


def test_a_document_that_fits_is_shown_whole_though_the_question_shares_no_word_with_it():
    text = "Read this first.\n\n# 2024\n## Rates\n| a | b |\n| 1 | 2 |\n# All prices exclude VAT"
    assert briefing("Who won?", {"notes.md": text}).splitlines() == [
        "Document notes.md, whole:",
        "[1] Read this first.",
        "# 2024",
        "## Rates",
        "[2] | a | b |",
        "| 1 | 2 |",
        "# All prices exclude VAT",
    ]


def test_a_long_document_gives_its_outline_and_what_the_question_and_the_columns_point_to():
    text = briefing("What were the fees in May?", {"manual.md": MANUAL, "terms.txt": "GMV is gross sales."})
    assert re.findall("^#.*", text, re.M) == re.findall("^#.*", MANUAL, re.M)
    assert "Every card payment" in text and "rate * value" in text
    assert "`aci` says" in text and "GMV is gross sales." in text
    assert "disputed" not in text and "Memo a" not in text


def test_a_follow_up_keeps_the_passages_of_the_question_before():
    assert "disputed" in briefing("And in June?", {"manual.md": MANUAL}, earlier=["How many chargebacks?"])


def test_of_many_short_documents_those_that_match_come_first_and_the_rest_are_counted():
    documents = {f"{n}.md": filler(n, 1) for n in range(300)} | {
        "z.md": f"A lemur is a refund. {filler('z', 2)}"
    }
    text = briefing("How many lemurs?", documents)
    assert "A lemur is a refund." in text
    assert text.count("Document ") + int(re.search(r"searches (\d+) more", text)[1]) == len(documents)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 200), st.integers(0, 130), st.integers(0, 300)), max_size=8))
def test_the_prompt_keeps_within_its_budget_and_a_whole_document_loses_no_word(shapes):
    documents = {
        f"{n}.md": "".join(
            f"{'#' * (1 + k % 4)} h{'x' * heading}\n{'fee ' * body}\n" for k in range(sections)
        )
        for n, (sections, heading, body) in enumerate(shapes)
    }
    text = briefing("Which fee?", documents)
    assert len(text) <= PROMPT_CHARACTERS
    for name, shown in re.findall(r"Document (\S+), whole:(.*?)(?=Document |\Z)", text, re.S):
        assert shown.count("fee") == documents[name].count("fee")


def test_text_without_spaces_is_searched_too():
    with closing(Index([("", "毛利等于收入减去成本"), ("", "流失率是取消的客户比例")])) as index:
        assert [n for n, _ in index.search(words("哪个地区的流失率最高"), 3)] == [1]


def test_a_section_takes_its_headings_title_and_a_comment_in_code_is_no_heading():
    text = "Intro\n\nFees\n====\nOne\n```\n# comment\n```\n## Tax ##\nTwo"
    assert [(p.source.title, p.source.url) for p in markdown_sections("a.md", text)] == [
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
    assert extractor.files([("pdf", path) for path in paths], 13) == [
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
    late = Extractor(0.2, check=lambda: None).files([("pdf", endless)] * 2, 100)
    assert late == [Extract([], "it takes too long to read")] * 2
    with pytest.raises(QuestionOver):
        Extractor(5, stop).files([("pdf", endless)], 100)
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


def docx(body, footnotes=""):
    namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", f"<w:document {namespace}><w:body>{body}</w:body></w:document>")
        archive.writestr("word/footnotes.xml", f"<w:footnotes {namespace}>{footnotes}</w:footnotes>")
    return data.getvalue()


def paragraph(text, style="Normal", more=""):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r>{more}</w:p>'


def test_word_html_and_bookmarked_pdf_files_reach_the_first_prompt_and_are_cited(tmp_path):
    rows = (("Tier", "Fee"), ("Gold", "12"))
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    deleted = "<w:del><w:r><w:delText>Or 90.</w:delText></w:r></w:del>"
    (docs := tmp_path / "docs").mkdir()
    (docs / "policy.docx").write_bytes(
        docx(
            paragraph("Refunds", "Heading1")
            + paragraph("They take 45 days.", more=f'{deleted}<w:r><w:footnoteReference w:id="7"/></w:r>')
            + f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>",
            footnotes=f'<w:footnote w:id="7">{paragraph("Working days.")}</w:footnote>',
        )
    )
    page = '<meta charset="cp1252"><script>hidden()</script><h2>Café</h2><p>10<sup>2</sup> cups<footer>No VAT'
    (docs / "menu.html").write_bytes(page.encode("cp1252"))
    book = PdfWriter(io.BytesIO(pdf(*[filler(n, 1) for n in range(40)])))
    rules = book.add_outline_item(title="Rules", page_number=1)
    book.add_outline_item(title="Appendix", page_number=30, parent=rules)
    book.write(docs / "book.pdf")

    def cite(request):
        number = re.search(r"\[(\d+)\] They take", prompt_text(request))[1]
        return code(f'final_answer("Refunds take 45 days [{number}].")')

    report, model = ask(tmp_path, cite, "Who?", data=table(tmp_path, "t.csv", "a,b\n1,2\n"), docs=docs)
    shown = model.last_turn()
    assert [source.url for source in report.sources] == ["docs/policy.docx#refunds"]
    assert "45 days. (note 1)" in shown and "Working days." in shown and "| Gold | 12 |" in shown
    assert "## Café" in shown and "10^2" in shown and "No VAT" in shown
    assert "# Page 2: Rules\n# Page 31: Appendix" in shown
    assert "Or 90" not in shown and "hidden()" not in shown and "Memo" not in shown


def test_documents_are_searched_and_cited_and_each_unreadable_one_is_a_caveat(tmp_path):
    files = {
        "terms.pdf": pdf("Preface", "A refund is money returned within 30 days.", ""),
        "old.txt": "Le café est vendu à côté de l'hôtel, où le thé est déjà très réputé.".encode("cp1252"),
        "locked.pdf": pdf("Secret", password="word"),
        "scan.pdf": pdf(""),
        "broken.pdf": b"%PDF-1.7 and no more",
        "locked.docx": b"\xd0\xcf\x11\xe0 and so on",
        "torn.docx": docx("")[:100],
        "huge.txt": b"x " * MOST_CHARACTERS,
    }
    (docs := tmp_path / "docs").mkdir()
    for name, content in files.items():
        (docs / name).write_bytes(content)
    replies = [
        code('for query in ("refunded", "cafe", "walrus"):\n    print(retriever(query))'),
        code('final_answer("Refunds come within 30 days [4].")'),
    ]
    report, model = ask(tmp_path, replies, data=table(tmp_path, "t.csv", "a,b\n1,2\n"), docs=docs)
    assert model.last_turn().splitlines()[1:] == [
        "[4] terms.pdf, page 2: A refund is money returned within 30 days.",
        f"[1] old.txt: {files['old.txt'].decode('cp1252')}",
        "No passage matches.",
    ]
    assert [source.url for source in report.sources] == ["docs/terms.pdf#page=2"]
    said = {caveat.split()[2]: caveat for caveat in report.caveats if caveat.startswith("The document")}
    reasons = {
        "terms.pdf": "1 of its 3",
        "locked.pdf": "encrypted",
        "scan.pdf": "OCR",
        "broken.pdf": "damaged",
        "locked.docx": "encrypted",
        "torn.docx": "damaged",
    }
    assert all(reason in said.pop(name) for name, reason in reasons.items())
    assert list(said) == ["huge.txt"]


def test_the_samples_definitions_cost_no_step_and_keep_their_numbers_in_a_follow_up(tmp_path):
    def cite(request):
        number = re.search(r"# Churn rate\n\[(\d+)\]", prompt_text(request))[1]
        return code(f'final_answer("It is cancellations over customers [{number}].")')

    with conversation(tmp_path) as ask:
        report, model = ask(cite, "What does it mean to leave?")
        assert report.usage.model_calls == 1 and report.sources[0].title == "Churn rate"
        documents = model.last_turn().rpartition("Question:")[0]
        _, model = ask([DONE], "And by region?")
    assert model.prompt().count(documents) == 1
