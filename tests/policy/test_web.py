import gzip
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from policy import web
from policy.gateway import Approval
from policy.options import Budgets
from quill.contract.requests import Fetch, Search
from tests.sites import SearchEngine, Site, endless, redirect, respond


@pytest.fixture
def site(serve):
    return serve(Site({"/": "<p>Home</p>", "/a": "A"}))


@pytest.fixture
def other(serve):
    return serve(Site({"/": "Other", "/a": "A"}))


@pytest.fixture
def engine(serve, other):
    return serve(SearchEngine([("Other", f"{other.url}/a", "A page")]))


@pytest.fixture
def browse(start, site):
    return lambda **options: start(**{"web": "ask", "allow_hosts": (site.address,), **options})


@pytest.fixture
def asking(start, site, policy_file):
    return lambda **options: start(
        web="ask", policy_file=policy_file({"hosts": [site.address], "decision": "ask"}), **options
    )


def test_an_allowed_site_is_fetched_with_no_prompt_credential_or_cookie(browse, site):
    site.pages["/"] = respond(b"\xff raw", content_type="text/plain", headers={"Set-Cookie": "id=1"})
    run = browse(hf_token="hf_dummy12345", api_key="sk-dummy-12345")
    page = run.handle(Fetch(url=site.url))
    assert (page.status, page.content_type, page.body) == (200, "text/plain", b"\xff raw")
    run.handle(Fetch(url=site.url))
    assert set(site.visits[1].headers) == {"Host", "User-Agent", "Accept", "Accept-Encoding"}
    assert run.question.usage.web_requests == 2


def test_an_unlisted_name_is_denied_logged_and_never_looked_up(browse, other):
    run = browse(web="approved", dns={"a.test": ["127.0.0.1"]})
    refusal = run.handle(Fetch(url=f"http://a.test:{other.port}/?rows=1,2"))
    assert (refusal.cause, refusal.fatal) == ("denied", False) and "Do not try again" in refusal.message
    assert (run.looked_up, other.visits, run.log("transcript")) == ([], [], [])
    assert run.verdicts == [("deny", "unlisted")] and run.log()[0]["host"] == "a.test"
    assert not run.question.usage.web_requests


def test_with_the_web_off_even_the_operators_sites_are_denied(browse, site, engine):
    run = browse(web="off", searxng_url=engine.url, approve=lambda _: True)
    assert run.handle(Fetch(url=site.url)).cause == run.handle(Search(query="x")).cause == "denied"
    assert site.visits == engine.visits == []


def test_a_fetch_cannot_reach_the_model_or_the_search_engine(start, site, engine):
    run = start(web="approved", base_url=site.url, searxng_url=engine.url)
    for url in (f"{site.url}/v1/chat/completions", f"{engine.url}/search?q=x"):
        assert run.handle(Fetch(url=url)).cause == "denied"
    assert site.visits == engine.visits == []


def test_an_allowed_name_that_leads_to_a_private_address_is_refused(browse, other):
    run = browse(allow_hosts=(f"a.test:{other.port}",), dns={"a.test": ["127.0.0.1"]})
    assert "private address" in run.handle(Fetch(url=f"http://a.test:{other.port}/")).message
    assert (other.visits, run.verdicts) == ([], [("deny", "private-address")])


def test_allowing_localhost_names_the_loopback_address_and_no_other(browse, other):
    name = f"localhost:{other.port}"
    for ip, verdict in (("127.0.0.1", "allow"), ("127.0.0.2", "deny")):
        run = browse(allow_hosts=(name,), dns={"localhost": [ip]})
        run.handle(Fetch(url=f"http://{name}/"))
        assert run.verdicts[-1][0] == verdict
    assert len(other.visits) == 1


def test_the_connection_goes_to_the_address_that_was_checked(browse, site):
    name = f"a.test:{site.port}"
    run = browse(allow_hosts=(name, site.address), dns={"a.test": ["127.0.0.1"]})
    assert run.handle(Fetch(url=f"http://{name}/a")).body == b"A"
    assert (run.looked_up, site.visits[0].headers["Host"]) == (["a.test"], name)


def test_the_next_address_is_tried_when_one_refuses(browse, site):
    hosts = tuple(f"{host}:{site.port}" for host in ("a.test", "127.0.0.2", "127.0.0.1"))
    run = browse(allow_hosts=hosts, dns={"a.test": ["127.0.0.2", "127.0.0.1"]})
    assert run.handle(Fetch(url=f"http://{hosts[0]}/a")).body == b"A"


def test_a_name_that_does_not_resolve_is_reported_and_logged(browse):
    run = browse(allow_hosts=("a.test",))
    assert run.handle(Fetch(url="http://a.test/")).cause == "unavailable"
    assert run.verdicts == [("deny", "unresolved")]


def test_each_redirect_is_decided_again(browse, site, other):
    site.pages.update({"/in": redirect("/a"), "/out": redirect(other.url), "/file": redirect("file:///x")})
    run = browse()
    assert run.handle(Fetch(url=f"{site.url}/in")).url == f"{site.url}/a"
    assert [run.handle(Fetch(url=site.url + path)).cause for path in ("/out", "/file")] == ["denied"] * 2
    assert other.visits == []
    assert [rule for verdict, rule in run.verdicts if verdict == "deny"] == ["unlisted", "bad-address"]


def test_a_redirect_loop_ends(browse, site):
    site.pages["/"] = redirect("/")
    assert "redirects more than" in browse().handle(Fetch(url=site.url)).message
    assert len(site.visits) == 6


TOO_LARGE = {
    "plain": respond(b"x" * 1001),
    "compressed": respond(gzip.compress(bytes(100_000)), headers={"Content-Encoding": "gzip"}),
    "endless": endless(b"x" * 512),
}


@pytest.mark.parametrize("page", TOO_LARGE.values(), ids=TOO_LARGE)
def test_a_page_over_the_limit_is_refused(browse, site, page):
    site.pages.update(
        {"/": page, "/a": respond(gzip.compress(bytes(1000)), headers={"Content-Encoding": "gzip"})}
    )
    run = browse(budgets=Budgets(page_bytes=1000))
    assert run.handle(Fetch(url=site.url)).cause == "budget"
    assert run.handle(Fetch(url=f"{site.url}/a")).body == bytes(1000)


def test_a_trickling_page_ends_without_ending_the_question(browse, site, monkeypatch):
    monkeypatch.setattr(web, "PAGE_SECONDS", 0.2)
    site.pages["/"] = endless(b"x", pause=0.01)
    refusal = browse().handle(Fetch(url=site.url))
    assert (refusal.cause, refusal.fatal) == ("unavailable", False)


def test_searches_pages_and_subresources_share_one_budget(browse, site, engine):
    run = browse(web="approved", searxng_url=engine.url, budgets=Budgets(web_requests=2))
    run.handle(Search(query="x"))
    run.handle(Fetch(url=site.url))
    refusal = run.handle(Fetch(url=site.url, subresource=True))
    assert (refusal.cause, refusal.fatal, len(site.visits)) == ("budget", False, 1)
    assert "--max-requests" in refusal.message


@pytest.mark.parametrize("query", ["x" * 301, " ", "a\x1b[2Kb", "a\u200bb"], ids=repr)
def test_a_query_that_is_too_long_or_hides_text_is_refused(browse, engine, query):
    assert browse(web="approved", searxng_url=engine.url).handle(Search(query=query)).cause == "denied"
    assert engine.visits == []


@pytest.mark.parametrize("answer", [True, False])
def test_the_person_sees_the_exact_query_and_decides(browse, engine, answer):
    asked = []
    run = browse(searxng_url=engine.url, approve=lambda approval: asked.append(approval) or answer)
    reply = run.handle(Search(query="churn\n rate&format=csv"))
    assert [(a.kind, a.text, a.host) for a in asked] == [("search", "churn rate&format=csv", "127.0.0.1")]
    assert (reply.kind, engine.queries) == (("hits", [asked[0].text]) if answer else ("refusal", []))


def test_the_person_sees_each_address_as_it_is_sent(asking, site):
    asked = []
    site.pages["/"] = redirect("/a")
    asking(approve=lambda approval: asked.append(approval) or True).handle(Fetch(url=f"{site.url}/?é#x"))
    assert asked == [Approval("fetch", site.url + target, "127.0.0.1", "A test.") for target in site.targets]
    assert site.targets == ["/?%C3%A9", "/a"]


def test_nothing_is_sent_when_nobody_can_be_asked_or_asking_fails(asking, site):
    assert asking().handle(Fetch(url=site.url)).cause == "denied"
    assert asking(approve=lambda _: True).handle(Fetch(url=site.url, subresource=True)).cause == "denied"
    assert asking(approve=lambda _: 1 / 0).handle(Fetch(url=site.url)).kind == "refusal"
    assert site.visits == []


def test_declined_prompts_use_up_the_budget(asking, site):
    asked = []
    run = asking(approve=asked.append, budgets=Budgets(web_requests=2))
    assert [run.handle(Fetch(url=site.url)).cause for _ in range(3)] == ["denied", "denied", "budget"]
    assert len(asked) == 2 and not run.question.usage.web_requests


def test_a_wait_for_approval_is_off_the_clock_and_can_be_cancelled(asking, site):
    waiting, answered = threading.Event(), threading.Event()
    run = asking(approve=lambda _: waiting.set() or answered.wait())
    assert run.question.paused_seconds == 0
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(run.handle, Fetch(url=site.url))
        assert waiting.wait(30)
        under_way = run.question.paused_seconds
        run.question.cancel()
        assert pending.result(30).cause == "stopped"
    answered.set()
    assert 0 < under_way < run.question.paused_seconds == run.question.paused_seconds
    assert site.visits == []


@pytest.mark.parametrize("allow_results", [True, False])
def test_allow_results_adds_only_a_hits_exact_address_and_never_a_private_one(
    browse, engine, other, allow_results
):
    run = browse(web="approved", searxng_url=engine.url, allow_results=allow_results)
    run.handle(Search(query="x"))
    for url in (f"{other.url}/a", f"{other.url}/a?rows=1", other.url):
        run.handle(Fetch(url=url))
    first = "private-address" if allow_results else "unlisted"
    assert [rule for _, rule in run.verdicts[1:]] == [first, "unlisted", "unlisted"]
    assert other.visits == []


def test_sources_are_what_was_really_retrieved_in_the_conversation(browse, site, engine, other):
    site.pages["/in"] = redirect("/a")
    run = browse(web="approved", searxng_url=engine.url)
    for request in (Search(query="x"), Fetch(url=f"{site.url}/in"), Fetch(url=f"{site.url}/missing")):
        run.handle(request)
    run.next_question()
    assert all(map(run.question.retrieved, [f"{other.url}/a#top", f"{site.url}/in", f"{site.url}/a"]))
    assert not any(map(run.question.retrieved, [f"{site.url}/missing", site.url, "not an address"]))
    assert not run.question.usage.web_requests
