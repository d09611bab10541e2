import base64
import io

import psutil
import pytest
from PIL import Image

from tests.engine import build
from tests.running import ask, log
from tests.sites import SearchEngine, Site, redirect, respond
from tests.team import DONE, call, conversation, delegate, images_in

BROWSE = delegate("Find the price.", to="vision_browser")
APP = """<title>Prices</title><body style="background: rgb(0, 128, 0)"><p id="price">Loading</p>
<a href="../moved" target="_blank">Search</a><img src="%s/pixel.png"><script src="app.js"></script>"""
SCRIPT = """fetch("/orders", {method: "POST", body: "x"}).catch(() => {});
fetch("price.json").then(r => r.json()).then(d => price.textContent = `It costs ${d.each * 6} dollars.`)"""
FORM = """<form action="/found"><label>Product <input name="q"></label></form>
<form action="/orders" method="post"><button>Order</button></form>"""
FOUND = "<p>At the top</p><div style='height: 900px'></div><p>At the bottom</p>"


@pytest.fixture(scope="module")
def sites():
    with Site() as unlisted, Site() as site, SearchEngine() as engine:
        site.pages = {
            "/shop/": APP % unlisted.url,
            "/shop/app.js": respond(SCRIPT, content_type="text/javascript"),
            "/shop/price.json": respond({"each": 7}),
            "/start": redirect("/shop/"),
            "/moved": redirect("/form"),
            "/form": FORM,
            "/found": FOUND,
            "/hop": "<script>location = '/found'</script>",
            "/frozen": "<p>Plain words</p><script>while (true) {}</script>",
        }
        yield site, unlisted, {"browse": True, "web": True, "allow": site.address, "searxng": engine.url}


@pytest.fixture(scope="module")
def browsing(tmp_path_factory, sites):
    with conversation(tmp_path_factory.mktemp("browser"), vision_model="eyes", **sites[2]) as ask:
        yield ask


def reading_the_price(site):
    return [BROWSE, call("open_page", url=f"{site.url}/start"), "It costs 42 dollars.", DONE]


def assert_the_script_ran(report, model, site):
    assert "It costs 42 dollars." in model.last_turn(2), report.caveats
    [screenshot] = images_in(model.requests[2])
    picture = Image.open(io.BytesIO(base64.b64decode(screenshot.partition(",")[2])))
    assert picture.convert("RGB").getpixel((500, 500)) == (0, 128, 0)
    assert f"Prices ({site.url}/shop/)" in model.last_turn()


def test_chromium_runs_a_pages_script_and_only_listed_gets_leave(browsing, sites):
    site, unlisted, _ = sites
    report, model = browsing(reading_the_price(site))
    assert_the_script_ran(report, model, site)
    assert model.requests[1]["model"] == "eyes" and "vision_browser" in report.usage.by_agent
    assert unlisted.visits == [] and {visit.method for visit in site.visits} == {"GET"}
    assert "/orders" not in site.targets
    assert [line["rule"] for line in log(report) if line["verdict"] == "deny"] == ["unlisted"]
    assert not [p for p in psutil.Process().children(recursive=True) if p.name().startswith("chromium-head")]


def test_it_clicks_types_and_scrolls_and_sees_only_the_latest_screenshot(browsing, sites):
    site = sites[0]
    steps = [
        call("click", text="Search"),
        call("open_page", url=f"{site.url}/shop/"),
        call("click", text="No such link"),
        call("click", text="Search"),
        call("click", text="Order"),
        call("type_text", text="green tea", field="Product"),
        call("scroll"),
        call("open_page", url=f"{site.url}/hop"),
    ]
    report, model = browsing([BROWSE, *steps, "Nothing.", DONE])
    assert len(model.requests) == 11, report.caveats
    early, _, missing, form, order, found, lower, hopped = (model.last_turn(n) for n in range(2, 10))
    assert "No page is open" in early and "can be clicked" in missing
    assert f"{site.url}/form\n" in form
    assert "Product" in order and "refused" in order and "/orders" not in site.targets
    assert "/found?q=green+tea" in found and "At the top" in found
    assert "At the bottom" in lower and "At the top" not in lower
    assert f"{site.url}/found\n" in hopped
    assert len(images_in(model.requests[-2])) == 1


@pytest.mark.parametrize(
    ("failure", "reason"),
    [
        (lambda _: [respond({"error": "images are not supported"}, 400)], "images"),
        (lambda _: ["{"] * 15, "used all of its 15 steps"),
        pytest.param(
            lambda site: [call("open_page", url=f"{site.url}/frozen")],
            "stopped responding",
            marks=pytest.mark.full,
        ),
    ],
)
def test_the_text_researcher_takes_over_when_the_browser_fails(browsing, sites, failure, reason):
    site = sites[0]
    researcher = [call("visit_webpage", url=f"{site.url}/frozen"), "It has plain words."]
    report, model = browsing([BROWSE, *failure(site), *researcher, DONE])
    assert "It has plain words." in model.last_turn()
    assert any("text researcher took over" in caveat and reason in caveat for caveat in report.caveats)


@pytest.mark.full
@pytest.mark.engine
def test_the_browser_image_runs_the_script_within_its_caps(tmp_path, sites):
    site, _, options = sites
    build("browser")
    report, model = ask(tmp_path, reading_the_price(site), backend="docker", **options)
    assert_the_script_ran(report, model, site)
