import csv

import pytest

from launcher.render.files import write_report
from quill.contract.report import Source, Step
from tests.reports import png, report, report_of

HOSTILE = '</title></pre>"><script>window.ran=1</script><img id=planted src="http://127.0.0.1:9/x">{{ 7*7 }}'


@pytest.fixture
def tab(browser):
    with browser.new_context(offline=True, viewport={"width": 360, "height": 600}) as context:
        yield context.new_page()


def show(tab, answer, folder):
    write_report(answer, folder)
    tab.goto((folder / "report.html").as_uri())


def test_hostile_text_stays_text_and_nothing_is_requested(tab, tmp_path):
    seen = []
    tab.on("request", lambda request: seen.append(request.url))
    tab.on("console", lambda message: seen.append(message.text))
    with (tmp_path / "t.csv").open("w") as file:
        csv.writer(file).writerows([[HOSTILE], [HOSTILE]])
    addresses = [
        HOSTILE,
        "javascript:x()",
        "https://example.org@127.0.0.1/",
        'https://example.org/"onclick="x',
    ]
    sources = [Source(title=HOSTILE, url=url) for url in addresses]
    steps = [Step(number=1, code=HOSTILE, output=HOSTILE, error=HOSTILE)]
    show(
        tab,
        report_of(HOSTILE, status="failed", table_paths=["t.csv"], sources=sources, steps=steps),
        tmp_path,
    )
    pages = {
        "report.html": [".finding p", "th", "td"],
        "evidence.html": [".claim > p", ".step code", ".output"],
    }
    for name, selectors in pages.items():
        tab.goto((tmp_path / name).as_uri())
        assert tab.locator("script, #planted, [onclick]").count() == 0
        assert tab.locator("a[href*=':']").count() == 1
        for selector in ["h1", ".caveats li", *selectors]:
            assert tab.locator(selector).first.text_content() == HOSTILE
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    assert set(seen) == {(tmp_path / name).as_uri() for name in pages}


def test_the_policy_would_stop_a_script_that_got_in(tab, tmp_path):
    write_report(report(), tmp_path)
    path = tmp_path / "report.html"
    path.write_text(path.read_text().replace("</main>", "<script>window.ran = 1</script></main>"))
    tab.goto(path.as_uri())
    assert tab.evaluate("window.ran") is None


def test_a_finding_leads_to_its_code_and_its_source(tab, tmp_path):
    (tmp_path / "a.png").write_bytes(png())
    show(tab, report(chart_paths=["a.png"], findings=["North [1], not [7]."], evidence=[[1, 9]]), tmp_path)
    assert tab.evaluate("document.images[0].naturalWidth") == 8
    tab.locator(".cite").click()
    assert "Survey" in tab.locator(":target").inner_text()
    tab.get_by_text("See the evidence").click()
    tab.locator(".evidence a").click()
    assert "print(total)\n42" in tab.locator(":target").inner_text()
