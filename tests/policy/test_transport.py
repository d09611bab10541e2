"""TLS and proxies. Real services' names end at a loopback proxy, which tunnels to the test's own site."""

import ssl
import subprocess

import pytest
import trustme

from policy import transport
from policy.addresses import parse_url
from quill.contract.requests import Fetch, Search
from tests.sites import Proxy, SearchEngine, Site, respond

TOKEN = "hf_dummytoken123456"
PUBLIC = "93.184.215.14"
PAGES = {
    "/": "Home",
    "/v1/chat/completions": respond({"choices": [{"message": {"content": "One"}}]}),
    "/lite/": "<a class='result-link' href='https://a.test/'>A</a>",
}


@pytest.fixture
def site(serve, monkeypatch, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("a.test", "router.huggingface.co", "lite.duckduckgo.com").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    return serve(Site(PAGES, tls=tls))


@pytest.fixture
def proxy(serve, site, monkeypatch):
    proxy = serve(Proxy(site))
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:proxy-password@{proxy.address}")
    return proxy


def direct(start, site, name):
    return start(base_url=f"https://{name}:{site.port}/v1", dns={name: ["127.0.0.1"]})


def test_the_certificate_is_checked_against_the_name(start, site):
    assert direct(start, site, "a.test").complete().text == "One"
    assert "not trusted" in direct(start, site, "b.test").complete().message
    assert len(site.visits) == 1


def test_an_unknown_authority_or_a_missing_bundle_names_the_setting(start, site, monkeypatch, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    for bundle in ("other.pem", "missing.pem"):
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / bundle))
        assert "SSL_CERT_FILE" in direct(start, site, "a.test").complete().message
    assert site.visits == []


def test_the_token_goes_to_the_router_and_nowhere_else(start, site, proxy):
    run = start(models={"analyst": "org/model:groq"}, hf_token=TOKEN, api_key="sk-other-123", web="approved")
    run.gateway.warm()
    assert proxy.visits == run.looked_up == []
    assert run.complete().text == "One"
    assert run.handle(Search(query="churn rate")).hits[0].url == "https://a.test/"
    assert proxy.targets == ["router.huggingface.co:443", "lite.duckduckgo.com:443"]
    assert site.targets == ["/v1/chat/completions", "/lite/?q=churn+rate"]
    assert [visit.headers["Authorization"] for visit in site.visits] == [f"Bearer {TOKEN}", None]
    assert b'"model": "org/model:groq"' in site.visits[0].body
    assert proxy.visits[0].headers["Proxy-Authorization"].startswith("Basic ")
    assert TOKEN not in str(proxy.visits[0].headers) + run.logged_text


def test_the_token_is_withheld_unless_the_allow_list_binds_it(start, site, proxy, policy_file):
    rule = {"kind": "complete", "hosts": ["router.huggingface.co"], "methods": ["POST"]}
    start(hf_token=TOKEN, policy_file=policy_file(rule)).complete()
    refusal = start(hf_token=TOKEN, policy_file=policy_file()).complete()
    assert [visit.headers["Authorization"] for visit in site.visits] == [None]
    assert (refusal.cause, refusal.fatal) == ("unavailable", True)


def test_a_proxy_is_not_a_way_round_the_private_address_check(start, proxy):
    run = start(web="ask", allow_hosts=("a.test",), dns={"a.test": [PUBLIC, "10.0.0.1"]})
    assert "private address" in run.handle(Fetch(url="https://a.test/")).message
    assert proxy.visits == []


def test_allow_results_opens_a_hit_and_nothing_near_it(start, serve, site, proxy):
    engine = serve(SearchEngine([("A", "https://a.test/", "")]))
    run = start(web="approved", searxng_url=engine.url, allow_results=True, dns={"a.test": [PUBLIC]})
    assert run.handle(Fetch(url="https://a.test/")).cause == "denied"
    run.handle(Search(query="x"))
    assert run.handle(Fetch(url="https://a.test/")).body == b"Home"
    assert run.handle(Fetch(url="https://a.test/?rows=1")).cause == "denied"
    assert site.targets == ["/"]


def test_no_proxy_and_loopback_go_direct(start, serve, site, proxy, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "a.test")
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    assert direct(start, site, "a.test").complete().text == "One"
    assert start(base_url=serve(Site(PAGES)).url).complete().text == "One"
    assert proxy.visits == []


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(start, serve, monkeypatch, scheme):
    monkeypatch.setenv("HTTPS_PROXY", f"{scheme}://me:proxy-password@{serve(Site()).address}")
    run = start(base_url="https://a.test/v1")
    refusal = run.complete()
    assert refusal.fatal and "HTTPS_PROXY" in refusal.message
    assert "proxy-password" not in refusal.message + run.logged_text


def test_a_range_in_no_proxy_covers_the_addresses_in_it(proxy, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "a.test, 10.0.0.0/8,fd00::/8")
    hosts = ("10.1.2.3", "[fd00::1]", "11.1.2.3", "b.test")
    assert [bool(transport.proxy_for(parse_url(f"https://{host}/"))) for host in hosts] == [
        False,
        False,
        True,
        True,
    ]


def test_a_company_authority_without_optional_extensions_is_trusted(start, serve, tmp_path, monkeypatch):
    """Python 3.13 turns the strict checks on. Here they are turned on for any version."""
    usual = ssl.create_default_context

    def strict(**options):
        context = usual(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)
    monkeypatch.chdir(tmp_path)
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -config /dev/null"
    for options in (
        "-subj /CN=Company -keyout ca.key -out ca.pem -addext basicConstraints=CA:true",
        "-subj /CN=a.test -keyout a.key -out a.pem -CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:a.test",
    ):
        subprocess.run(f"{new} {options}".split(), check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("a.pem", "a.key")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    site = serve(Site(PAGES, tls=tls))
    assert direct(start, site, "a.test").complete().text == "One"
    assert "mismatch" in direct(start, site, "b.test").complete().message


def test_the_operators_contact_goes_to_pages_and_not_to_the_model(start, site, proxy):
    run = start(
        web="ask", allow_hosts=("a.test",), dns={"a.test": [PUBLIC]}, hf_token=TOKEN, contact="me@b.test"
    )
    run.handle(Fetch(url="https://a.test/"))
    run.complete()
    assert ["me@b.test" in visit.headers["User-Agent"] for visit in site.visits] == [True, False]
