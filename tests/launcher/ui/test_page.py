"""The page on loopback, as people use it."""

import http.client
import json
import re
from urllib.parse import urlsplit

import openpyxl
import psutil
import pytest
from playwright.sync_api import expect

from tests.browsing import serving, until
from tests.scripted import ScriptedModel, code
from tests.sites import SearchEngine, Site, respond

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
    options = ["--base-url", model.url, "--searxng", search.url, "--max-sandboxes", 9]
    with serving(folder, *options, QUILL_API_KEY="key-of-the-operator", GRADIO_SHARE="True") as page:
        yield page
    assert not list(folder.glob("tmp/quill-*")), "Ending the server leaves no visitor's file."


def fetch(page, method, path, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(page.url).netloc)
    connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
    return connection.getresponse()


def test_a_whole_conversation(page, model, search, arrive, tmp_path):
    workbook = openpyxl.Workbook()
    for row in [("region", "target"), ("North", 1000), ("South", 400)]:
        workbook.active.append(row)
    workbook.save(tmp_path / "targets.xlsx")
    person = arrive(page.url)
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
    report.get_by_role("link", name="Step 1").click()
    expect(report.locator("#step-1")).to_be_in_viewport()
    assert b"North has the most revenue: 1,250." in person.download("Report")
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
    with person.tab.expect_response(lambda reply: "predict" in reply.url and "while" in reply.text()) as tick:
        pass
    assert "How the data was read" not in tick.value.text(), "What is finished is not sent again."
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
    ann, bob = arrive(page.url), arrive(page.url)
    ann.upload((f"layoffs {MARKUP}.csv", f"who,pay\n{MARKUP},7001\n"))
    expect(ann.reading()).to_contain_text(f"layoffs {MARKUP}.csv")
    expect(ann.reading().locator("td", has_text=MARKUP).first).to_be_visible()
    expect(ann.tab.locator(".files")).to_contain_text(MARKUP)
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
    assert ann.tab.request.get(address.replace("report.html", "report.json")).status == 404

    stored = next(path for path in folder.iterdir() if path.is_file())
    model.replies[:] = [
        code(f'print(pd.read_csv("{stored}"))'),
        code("final_answer(f\"There are {len(load_dataset('orders'))} orders.\")"),
    ]
    bob.ask("What else is there?")
    assert "Permission denied" in model.last_turn()
    assert not re.search("layoffs|7001", bob.tab.content() + model.prompt())
    assert "orders" not in ann.tab.locator("#quill").text_content()
    # Any process may read the command line of any other.
    commands = [" ".join(child.cmdline()) for child in psutil.Process(page.process.pid).children(True)]
    assert any(str(stored) in command for command in commands)
    assert not any("layoffs" in command for command in commands)

    ann.tab.goto("about:blank")
    until(lambda: not folder.exists())
    assert ann.tab.request.get(address).status == 404
    expect(bob.tab.locator(".files")).to_contain_text("orders.csv")


def test_the_sample_is_used_only_when_chosen(page, model, arrive):
    person = arrive(page.url)
    person.upload(("notes.md", "Revenue is net of tax."), ("photo.png", "not a table"))
    expect(person.notice).to_contain_text("photo.png is not in a format that Quill reads")
    person.send("Which region is best?")
    expect(person.notice).to_contain_text("There is no table to ask about yet.")
    expect(person.tab.locator("#question textarea")).to_have_value("Which region is best?")
    person.click("Use the sample data")
    expect(person.reading()).to_contain_text("sales.csv, 108 rows")

    person.upload(ORDERS, ("broken.xlsx", "not a workbook"))
    expect(person.reading()).to_contain_text("Remove or replace it before you ask.")
    assert "sales.csv" not in person.tab.locator("#quill").text_content()
    person.send("Which region is best?")
    expect(person.answer()).to_contain_text("broken.xlsx")
    person.click("Remove broken.xlsx")
    model.replies[:] = [code("final_answer(f\"There are {len(load_dataset('orders'))} orders.\")")]
    expect(person.ask("How many orders?").locator(".findings")).to_contain_text("There are 3 orders.")

    folders = page.visitor_folders()
    person.tab.once("dialog", lambda dialog: dialog.accept())
    person.click("Remove everything now")
    expect(person.tab.locator("#welcome")).to_be_visible()
    until(lambda: page.visitor_folders() < folders)


@pytest.mark.full
def test_the_page_goes_on_after_the_network_drops(page, arrive):
    person = arrive(page.url)
    person.upload(ORDERS)
    person.reading()
    person.tab.context.set_offline(True)
    lost = person.tab.get_by_text("Connection to the server was lost")
    expect(lost).to_be_visible()
    person.tab.context.set_offline(False)
    expect(lost).to_be_hidden()
    person.upload(("more.csv", "a,b\n1,2\n"))
    expect(person.reading()).to_contain_text("more.csv")
    expect(person.reading()).to_contain_text("orders.csv")


def test_only_the_routes_that_the_page_needs_exist(page):
    (page.folder / "tmp" / "gradio").mkdir(exist_ok=True)
    cached = page.folder / "tmp" / "gradio" / "other.csv"
    cached.write_text("a\n1\n")
    for method, path in [
        ("GET", f"/gradio_api/file={cached}"),
        ("GET", f"/assets/../gradio_api/file={cached}"),
        ("POST", "/gradio_api/upload"),
        ("POST", "/gradio_api/queue/join"),
        ("GET", "/gradio_api/info"),
        ("GET", "/config"),
    ]:
        assert fetch(page, method, path).status == 404, path
    assert fetch(page, "POST", "/gradio_api/run/predict", Content_Length=str(1 << 30)).status == 413
    file = {"path": f"{page.url}/theme.css", "meta": {"_type": "gradio.FileData"}}
    for first, status in [("", 200), (file, 400)]:
        event = json.dumps({"fn_index": 0, "data": [first, "", ""]})
        reply = fetch(page, "POST", "/gradio_api/run/predict", event, Content_Type="application/json")
        assert reply.status == status
    assert psutil.Process(page.process.pid).net_connections()
    for connection in psutil.Process(page.process.pid).net_connections():
        assert connection.laddr.ip == "127.0.0.1"


def test_another_site_can_neither_call_nor_frame_the_page(page, browser):
    cookie = fetch(page, "GET", "/").getheader("Set-Cookie").partition(";")[0]
    leave = f"/visit/{'0' * 32}/leave"
    assert fetch(page, "POST", leave, Cookie=cookie, Origin=page.url).status == 204
    assert fetch(page, "POST", leave, Cookie=cookie, Origin="http://127.0.0.1:1").status == 403
    assert fetch(page, "POST", leave, Cookie=cookie, Sec_Fetch_Site="same-site").status == 403
    assert fetch(page, "POST", leave, Cookie=cookie + "0").status == 400
    assert fetch(page, "GET", "/", Host="rebound.example").status == 403
    assert fetch(page, "GET", "/", Host="localhost.rebound.example:80").status == 403
    assert fetch(page, "GET", "/", Host="[::1]:80").status == 200
    with Site({"/": f'<iframe src="{page.url}"></iframe>'}) as site, browser.new_context() as context:
        tab = context.new_page()
        tab.goto(site.url)
        assert tab.frames[1].locator("gradio-app").count() == 0
