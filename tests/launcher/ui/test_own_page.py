"""The page for one person on their own machine, where the output folder keeps the work."""

import io
import shutil
import zipfile

import docx
import openpyxl
import pytest
from playwright.sync_api import expect

from launcher.boundary.inputs import gather
from launcher.runs.store import load_report
from launcher.ui import downloads
from tests.browsing import serving
from tests.running import ROOT, ask, table
from tests.scripted import ScriptedModel, code

PHONE = {"viewport": {"width": 375, "height": 720}, "is_mobile": True, "has_touch": True}
ORDERS = ("orders.csv", "region,gross,net\nNorth,700,600\nSouth,200,150\nNorth,550,500\n")
ASK_BACK = """
column = ask_user("Which revenue do you mean?", ["gross", "net"])
totals = load_dataset("orders").groupby("region")[column].sum()
final_answer(f"{totals.idxmax()} has the most revenue: {totals.max():,}.")
"""
FOLLOW_UP = """
save_table(totals.reset_index(), "totals.xlsx")
final_answer(f"{totals.idxmin()} has the least: {totals.min():,}.")
"""
COUNT = code("final_answer(f\"There are {len(load_dataset('orders'))} orders.\")")


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


def test_work_outlasts_a_closed_tab_and_a_restart(tmp_path, model, arrive):
    model.replies[:] = [code(ASK_BACK), code(FOLLOW_UP)]
    with serving(tmp_path, "--base-url", model.url) as page:
        person = arrive(page.url)
        person.upload(ORDERS)
        person.send("Which region has the most revenue?")
        expect(person.tab.locator(".asking")).to_contain_text("Which revenue do you mean?")
        person.tab.reload()
        person.click("net")
        expect(person.report().locator("main")).to_contain_text("North has the most revenue: 1,100.")
        person.send("/remember Amounts are in euros.")
        expect(person.notice).to_contain_text("Added to your notes")
        assert not page.visitor_folders()
        person.tab.close()
        page.process.kill()

    with serving(tmp_path, "--base-url", model.url) as page:
        person = arrive(page.url, **PHONE)
        person.click("Conversations")
        person.click("Notes")
        notes = person.tab.get_by_role("textbox", name="Notes")
        expect(notes).to_have_value("- Amounts are in euros.")
        notes.fill("- Amounts are in pounds.")
        person.click("Save")
        expect(notes).to_be_hidden()
        person.reopen("Which region has the most revenue?")
        expect(person.tab.locator(".replied")).to_have_text("Which revenue do you mean? net")
        expect(person.tab.frame_locator(".answer iframe").locator("main")).to_contain_text("1,100")
        expect(person.ask("And the least?").locator("main")).to_contain_text("South has the least: 150.")
        assert ("pounds" in model.prompt(), "euros" in model.prompt(), len(model.requests)) == (
            True,
            False,
            2,
        )

        workbook = openpyxl.load_workbook(io.BytesIO(person.download("Workbook")))
        assert ("North", 1100) in [row for sheet in workbook for row in sheet.iter_rows(values_only=True)]
        word = docx.Document(io.BytesIO(person.download("Word")))
        assert "South has the least: 150." in [paragraph.text for paragraph in word.paragraphs]
        assert person.tab.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
        expect(person.tab.locator("#conversations a")).to_have_count(1)

    assert sorted(path.name for path in tmp_path.iterdir()) == ["outputs", "stderr", "tmp"]
    own = table(tmp_path, "own.csv", "a\n1\n")
    scanned = [file.path for file in gather([tmp_path], ()).files]
    assert [path for path in scanned if path.suffix == ".csv"] == [own], "Uploads are not scanned."


def test_the_command_lines_answers_are_found_and_continued(tmp_path, model, arrive):
    shutil.copytree(ROOT / "tests/stored/0.1.0", tmp_path / "outputs")
    orders = table(tmp_path, *ORDERS)
    ask(tmp_path, [COUNT], "How many orders?", data=orders)
    orders.write_text(ORDERS[1] + "West,1,1\n")
    with serving(tmp_path, "--base-url", model.url, "--data", orders) as page:
        person = arrive(page.url)
        expect(person.reading()).to_contain_text("orders.csv, 4 rows")
        listed = person.tab.locator("#conversations a")
        expect(listed).to_have_count(2)
        listed.last.click()
        expect(person.tab.frame_locator(".answer iframe").locator("img")).to_be_visible()
        person.tab.locator("#search").fill("3 ORDERS. many")
        expect(listed).to_have_count(1)
        person.reopen("How many orders?")
        model.replies[:] = [COUNT]
        expect(person.ask("And now?").locator("main")).to_contain_text("There are 4 orders.")
        expect(person.tab.locator("main")).to_contain_text("The data has changed")


def test_blind_mode_hides_the_values_and_holds_after_a_restart(tmp_path, model, arrive):
    model.replies[:] = [code("print(load_dataset('orders'))"), COUNT] * 2
    with serving(tmp_path, "--base-url", model.url, "--reveal", "all", "--searxng", model.url) as page:
        person = arrive(page.url)
        switch = person.tab.get_by_role("switch", name="Blind mode")
        switch.click()
        expect(switch).to_be_checked()
        person.upload(ORDERS)
        person.ask("How many orders?")
        port = page.url.rpartition(":")[2]
    with serving(tmp_path, "--base-url", model.url, "--port", port):
        with person.tab.expect_event("load"):
            pass
        expect(person.tab.locator(".answer")).to_have_count(1)
        expect(switch).to_be_checked()
        person.ask("Are you sure?")
        assert (len(model.requests), "North" in str(model.requests)) == (4, False)
        expect(arrive(page.url).tab.get_by_role("switch")).to_be_checked()

        person.tab.once("dialog", lambda dialog: dialog.accept())
        switch.click()
        expect(person.tab.locator(".question")).to_have_count(0)
        model.replies[:] = [COUNT]
        person.ask("How many orders?")
        assert "North" in model.prompt()


def test_a_run_folder_from_someone_else_offers_no_file_outside_it(tmp_path):
    folder = shutil.copytree(next(ROOT.glob("tests/stored/0.1.0/quill-*")), tmp_path / "run")
    (folder / "audit.jsonl").unlink()
    (folder / "audit.jsonl").symlink_to(table(tmp_path, "private.csv", "a\n1\n"))
    report = load_report(folder).model_copy(update={"table_paths": ["../private.csv", "totals.csv"]})
    found = [name for name in ("audit.jsonl", *report.table_paths) if downloads.path_of(report, name)]
    assert found == ["totals.csv"]


def test_a_zip_and_a_word_document_can_be_uploaded_and_used_again(tmp_path, model, arrive):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr(*ORDERS)
    manual = docx.Document()
    manual.add_paragraph("Net is gross less refunds.")
    manual.save(tmp_path / "manual.docx")
    with serving(tmp_path, "--base-url", model.url) as page:
        person = arrive(page.url)
        person.upload(tmp_path / "export.zip", tmp_path / "manual.docx")
        name = person.reading().locator("summary b").inner_text()
        model.replies[:] = [COUNT.replace("'orders'", repr(name))]
        expect(person.ask("What is net?").locator("main")).to_contain_text("There are 3 orders.")
        assert "Net is gross less refunds." in model.prompt()

        person.tab.get_by_role("link", name="New conversation").click()
        person.tab.once("dialog", lambda dialog: dialog.accept())
        person.click("Delete manual.docx")
        person.click("export.zip")
        expect(person.tab.locator("section.read")).to_contain_text("3 rows")
        assert [path.name for path in tmp_path.glob("outputs/uploads/*/*")] == ["export.zip"]

        person.upload(("january.csv", "day,sold\n1,5\n"), ("february.csv", "day,sold\n1,7\n"))
        expect(person.reading()).to_contain_text("2 rows, 3 columns")
        assert "quill" not in person.reading().inner_text(), "A family is not named for an upload's folder."
