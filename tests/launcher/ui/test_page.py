"""A page that is shared, as its visitors use it."""

import json
import re

import openpyxl
import psutil
import pytest
from playwright.sync_api import expect

from tests.browsing import PASSWORD, serving, until
from tests.scripted import ScriptedModel, code
from tests.sites import SearchEngine, respond

ORDERS = ("orders.csv", "region,revenue\nNorth,700\nSouth,200\nNorth,550\n")
MARKUP = "<img id=planted src=x onerror=window.ran=1>${7*7}{{7*7}}"
TOTALS = """
totals = load_dataset("orders").groupby("region")["revenue"].sum()
totals.plot.bar(title="Revenue by region", xlabel="Region", ylabel="Revenue")
save_chart("revenue.png")
save_table(totals.reset_index(), "totals")
finding = f"{totals.idxmax()} has the most revenue: {totals.max():,}."
final_answer(QuillReport(findings=[finding], caveats=["Returns are not taken off."]))
"""


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture(scope="module")
def search():
    with SearchEngine([("Retail survey", "https://survey.example/retail", "Retail grew.")]) as search:
        yield search


@pytest.fixture(scope="module")
def page(tmp_path_factory, model, search):
    folder = tmp_path_factory.mktemp("page")
    options = ["--base-url", model.url, "--searxng", search.url, "--max-sandboxes", 2]
    with serving(folder, *options, QUILL_API_KEY="key-of-the-operator", QUILL_UI_PASSWORD=PASSWORD) as page:
        yield page
    assert not list(folder.glob("tmp/quill-*")), "Ending the server leaves no visitor's file."


def test_a_whole_conversation(page, model, search, arrive, tmp_path):
    workbook = openpyxl.Workbook()
    for row in [("region", "target"), ("North", 1000), ("South", 400)]:
        workbook.active.append(row)
    workbook.save(tmp_path / "targets.xlsx")
    person = arrive(page.url, PASSWORD)
    person.upload(ORDERS, tmp_path / "targets.xlsx")
    expect(person.reading()).to_contain_text("orders.csv, 3 rows, 2 columns")
    expect(person.reading()).to_contain_text("targets.xlsx, 2 rows, 2 columns")

    model.replies[:] = [code(TOTALS)]
    report = person.ask("Which region has the most revenue?")
    expect(report.locator(".findings")).to_contain_text("North has the most revenue: 1,250.")
    expect(report.locator(".caveats")).to_contain_text("Returns are not taken off.")
    assert report.locator("img").evaluate("image => image.naturalWidth") > 300
    expect(person.answer()).to_contain_text("Cost: 1 model call")
    expect(person.tab.locator(".question")).to_be_in_viewport()
    report.locator("a[href^='evidence.html']").first.click()
    expect(person.tab.frame_locator("#evidence iframe").locator("body")).to_contain_text('groupby("region")')
    person.click("Close")
    assert b"North has the most revenue: " in person.download("Report")
    assert b"North,1250" in person.download("totals.csv")
    assert json.loads(person.download("Notebook"))["cells"]

    model.replies[:] = [
        code("""
gap = totals - load_dataset("targets").set_index("region")["target"]
final_answer(f"{gap.idxmax()} beat its target by {gap.max()}.")
""")
    ]
    expect(person.ask("And against target?").locator(".findings")).to_contain_text("its target by 250.")

    model.replies[:] = [code("while True:\n    pass")]
    person.send("Go on for ever.")
    expect(person.tab.locator(".steps").last).to_contain_text("while True:")
    with person.tab.expect_response(
        lambda reply: reply.url.endswith("/view") and "while" in reply.text()
    ) as tick:
        pass
    assert list(tick.value.json()["panels"]) == ["live"], "What is finished is not sent again."
    person.tab.reload()
    expect(person.tab.locator("#live .steps")).to_contain_text("while True:")
    person.click("Stop")
    expect(person.answer()).to_contain_text("Stopped before there was an answer.")

    person.tab.reload()
    expect(person.tab.locator(".answer")).to_have_count(3)
    model.replies[:] = [
        code('df = load_dataset("orders")\nfinal_answer(f"The total is {df.revenue.sum():,}.")')
    ]
    expect(person.ask("What is the total?").locator(".findings")).to_contain_text("The total is 1,450.")
    assert "And against target?" in model.prompt()

    refused, allowed = "North 1,250 <b>against</b> the market", "retail growth"
    model.replies[:] = [
        code('print(web_researcher("How is retail doing?"))'),
        json.dumps({"tool": "web_search", "query": refused}),
        json.dumps({"tool": "web_search", "query": allowed}),
        json.dumps({"tool": "final_answer", "answer": "Retail grew [1]."}),
        code('final_answer("Retail grew [1].")'),
    ]
    person.send("How is the market?")
    expect(person.tab.locator(".approval pre")).to_have_text(refused)
    person.click("Refuse")
    expect(person.tab.locator(".approval pre")).to_have_text(allowed)
    assert search.queries == []
    person.click("Allow")
    expect(person.report().get_by_role("link", name="Retail survey")).to_be_visible()
    assert search.queries == [allowed]

    model.replies[:] = [respond({"error": {"message": "no credit"}}, 402)]
    person.send("Once more.")
    expect(person.answer()).to_contain_text("The account's credit is spent.")
    assert [url for url in person.requests if not url.startswith((page.url, "data:", "blob:"))] == []


def test_two_visitors_see_nothing_of_each_other_and_markup_stays_text(page, model, arrive):
    before = page.visitor_folders()
    ann, bob = arrive(page.url, PASSWORD), arrive(page.url, PASSWORD)
    ann.upload((f"layoffs {MARKUP}.csv", f"who,pay\n{MARKUP},7001\n"))
    expect(ann.reading()).to_contain_text(f"layoffs {MARKUP}.csv")
    expect(ann.reading().locator("td", has_text=MARKUP).first).to_be_visible()
    expect(ann.tab.locator("#files")).to_contain_text(MARKUP)
    (folder,) = page.visitor_folders() - before
    bob.upload(ORDERS)
    table = ann.reading().locator("summary b").inner_text()
    model.replies[:] = [
        code(f'df = load_dataset("{table}")\nprint(df.who[0])\nfinal_answer(f"{{df.who[0]}}")')
    ]
    report = ann.ask(f"Who is {MARKUP}?")
    expect(report.locator(".findings p")).to_have_text(MARKUP)
    expect(ann.tab.locator(".question")).to_have_text(f"Who is {MARKUP}?")
    for frame in ann.tab.frames:
        assert frame.locator("#planted").count() == 0
    assert ann.tab.evaluate("window.ran") is None

    address = page.url + ann.answer().locator("iframe").get_attribute("src")
    own = ann.tab.request.get(address)
    assert own.status == 200
    assert "default-src 'none'" in own.headers["content-security-policy"]
    assert bob.tab.request.get(address).status == 404
    ann.send("/remember The layoffs are secret.")
    expect(ann.notice).to_contain_text("Added to your notes")
    anns = ann.tab.url.partition("?c=")[2]
    assert "layoffs" not in bob.tab.request.post(f"{page.url}/view", data={"conversation": anns}).text()
    assert bob.tab.request.post(f"{page.url}/notes", data={}).json() == {"text": ""}
    upload = ann.tab.locator(".remove").get_attribute("data-value")
    for action in ({"action": "stop", "conversation": anns}, {"action": "add", "value": upload}):
        assert bob.tab.request.post(f"{page.url}/act", data=action).status == 400
    assert ann.tab.request.get(address.replace("report.html", "report.json")).status == 404

    stored = next(folder.glob("uploads/*/*.csv")).resolve()
    model.replies[:] = [
        code(f'print(pd.read_csv("{stored}"))'),
        code("final_answer(f\"There are {len(load_dataset('orders'))} orders.\")"),
    ]
    bob.ask("What else is there?")
    assert "Permission denied" in model.last_turn()
    assert not re.search("layoffs|7001", bob.tab.content() + model.prompt())
    assert "orders" not in ann.tab.locator("body").text_content()
    # Any process may read the command line of any other.
    commands = [" ".join(child.cmdline()) for child in psutil.Process(page.process.pid).children(True)]
    assert any(str(stored) in command for command in commands)
    assert not any("layoffs" in command for command in commands)

    # A visit outlasts its tab, until it is idle or ended.
    ann.tab.goto("about:blank")
    ann.tab.goto(page.url)
    expect(ann.tab.locator("#kept")).to_contain_text("removed after 30 idle minutes")
    ann.reopen(f"Who is {MARKUP}?")
    assert ann.tab.locator("#planted").count() == 0
    ann.tab.once("dialog", lambda dialog: dialog.accept())
    ann.click("Remove everything now")
    expect(ann.tab.locator("#welcome")).to_be_visible()
    until(lambda: not folder.exists())
    assert ann.tab.request.get(address).status == 404
    expect(bob.tab.locator("#files")).to_contain_text("orders.csv")


def test_the_sample_is_used_only_when_chosen(page, model, arrive):
    person = arrive(page.url, PASSWORD)
    person.upload(("notes.md", "Revenue is net of tax."), ("photo.png", "not a table"))
    expect(person.notice).to_contain_text("photo.png is not in a format that Quill reads")
    person.send("Which region is best?")
    expect(person.notice).to_contain_text("There is no table to ask about yet.")
    expect(person.tab.locator("#question")).to_have_value("Which region is best?")
    person.click("Use the sample data")
    expect(person.reading()).to_contain_text("sales.csv, 108 rows")

    person.upload(ORDERS, ("broken.xlsx", "not a workbook"))
    expect(person.reading()).to_contain_text("Remove or replace it before you ask.")
    assert "sales.csv" not in person.tab.locator("main").text_content()
    person.send("Which region is best?")
    expect(person.answer()).to_contain_text("broken.xlsx")
    assert str(page.folder) not in person.answer().inner_text()
    person.click("Remove broken.xlsx")
    expect(person.tab.locator(".question")).to_have_count(0)
    model.replies[:] = [code("final_answer(f\"There are {len(load_dataset('orders'))} orders.\")")]
    expect(person.ask("How many orders?").locator(".findings")).to_contain_text("There are 3 orders.")


@pytest.mark.full
def test_the_page_goes_on_after_the_network_drops(page, arrive):
    person = arrive(page.url, PASSWORD)
    person.upload(ORDERS)
    person.reading()
    person.tab.context.set_offline(True)
    lost = person.tab.get_by_text("The connection to the server was lost")
    expect(lost).to_be_visible()
    person.tab.context.set_offline(False)
    expect(lost).to_be_hidden()
    person.upload(("more.csv", "a,b\n1,2\n"))
    expect(person.reading()).to_contain_text("more.csv")
    expect(person.reading()).to_contain_text("orders.csv")
