import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from launcher.providers.search_results import duckduckgo_hits, searxng_hits
from policy.addresses import parse_url
from policy.errors import Failed
from policy.http_messages import HttpResponse
from quill.contract.requests import Hit

# The markup follows saved pages of lite.duckduckgo.com in public repositories. The words are invented.
SEARCH_BOX = (
    """<form action="/lite/" method="post"><input class='query' type="text" name="q" value="x"></form>"""
)
CHALLENGE = """<form id="challenge-form" action="//duckduckgo.com/anomaly.js?sv=lite" method="POST">
<div class="anomaly-modal__mask"><div class="anomaly-modal__modal">Pick the ducks</div></div></form>"""


def result(href, title, snippet=None, row="<tr>", after=""):
    link = f"""{row}<td valign="top">1.&nbsp;</td>
        <td><a rel="nofollow" href="{href}" class='result-link'>{title}</a>{after}</td></tr>"""
    text = f"{row}<td>&nbsp;</td><td class='result-snippet'>\n  {snippet}\n</td></tr>" if snippet else ""
    return f"{link}{text}{row}<td>&nbsp;</td><td><span class='link-text'>a.test</span></td></tr>"


def page(*results):
    return HttpResponse(200, {}, f'{SEARCH_BOX}<table border="0">{"".join(results)}</table>'.encode())


def test_results_are_unwrapped_and_adverts_left_out():
    more = (
        """ (Sponsored link - <a href="https://duckduckgo.com/help/ads" class="result-link">more info</a>)"""
    )
    wrapped = "//duckduckgo.com/l/?uddg=https%3A%2F%2Fmy%2Dsite.test%2Fa%2520b%3Fq%3Dc%2Bd&amp;rut=12ab"
    hits = duckduckgo_hits(
        page(
            result(wrapped, "Churn &amp; <b>retention</b>", "It&#x27;s <b>5%</b> a year."),
            result("https://b.test/", "No snippet"),
            result("https://shop.test/", "Buy", "Now", '<tr class="result-sponsored">', more),
            result("https://duckduckgo.com/y.js?ad_domain=shop.test", "Buy", "Now"),
            result("javascript:alert(1)", "Script", "Runs"),
            result("https://B.test", "Repeated"),
        )
    )
    assert hits == [
        Hit(title="Churn & retention", url="https://my-site.test/a%20b?q=c+d", snippet="It's 5% a year."),
        Hit(title="No snippet", url="https://b.test/"),
    ]


def test_no_results_is_an_empty_list_and_many_are_cut():
    assert duckduckgo_hits(page("<tr><td>No results.</td></tr>")) == []
    hits = duckduckgo_hits(page(*(result(f"https://a.test/{n}", "T", "x" * 900) for n in range(30))))
    assert [len(hit.snippet) for hit in hits] == [500] * 10


@pytest.mark.parametrize(
    ("read", "status", "body", "cause"),
    [
        (duckduckgo_hits, 202, "", "rate_limited"),
        (duckduckgo_hits, 200, SEARCH_BOX + CHALLENGE, "rate_limited"),
        (duckduckgo_hits, 200, "<p>Sign in to the guest network</p>", "unavailable"),
        (duckduckgo_hits, 302, SEARCH_BOX, "unavailable"),
        (searxng_hits, 429, "", "rate_limited"),
        (searxng_hits, 403, "Forbidden", "unavailable"),
        (searxng_hits, 200, '{"results": [7]}', "unavailable"),
        (searxng_hits, 200, '{"results": [], "unresponsive_engines": [["x", "timeout"]]}', "unavailable"),
    ],
)
def test_a_block_or_a_strange_page_is_never_taken_for_no_results(read, status, body, cause):
    with pytest.raises(Failed) as raised:
        read(HttpResponse(status, {}, body.encode()))
    assert raised.value.refusal.cause == cause


def test_searxng_results_may_lack_fields():
    results = [{"url": "https://a.test/", "title": "A", "content": None}, {"title": "No address"}]
    hits = searxng_hits(HttpResponse(200, {}, json.dumps({"results": results}).encode()))
    assert hits == [Hit(title="A", url="https://a.test/")]


FRAGMENTS = [*"<>'\"&", "<tr>", "</a>", "</td>", "<a class='result-link' href='", "<td class=result-snippet>"]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from([*FRAGMENTS, "https://a.test/", "/l/?uddg=", "<![x", "'>", "&#0;"])))
def test_any_markup_gives_only_hits_that_could_be_fetched(fragments):
    hits = duckduckgo_hits(page(result("https://first.test/", "First"), *fragments))
    assert hits[0].url == "https://first.test/"
    assert all(hit.title and parse_url(hit.url).url == hit.url for hit in hits)
