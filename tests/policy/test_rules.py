from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from launcher.assets import ALLOWLIST
from launcher.errors import UsageError
from launcher.providers.gateway import open_gateway
from policy.addresses import parse_url
from policy.allowlist import read_allowlist
from policy.effective_policy import chat_address, effective_rules
from policy.errors import PolicyError
from policy.options import Endpoint, GatewayOptions
from policy.rules import Rule, Site, decide, reachable

OPTIONS = GatewayOptions(ALLOWLIST, {"analyst": "a-model"}, web="ask")
ROUTER = "https://router.huggingface.co/v1/chat/completions"


def verdict(url, kind="fetch", **options):
    method = "GET" if kind in ("fetch", "search") else "POST"
    return decide(effective_rules(replace(OPTIONS, **options)), kind, method, parse_url(url)).decision


@pytest.mark.parametrize(
    ("url", "kind", "expected"),
    [
        (ROUTER, "complete", "allow"),
        (ROUTER, "fetch", "deny"),
        (ROUTER.replace("https", "http"), "complete", "deny"),
        ("https://huggingface.co/v1/chat/completions", "complete", "deny"),
        ("https://router.huggingface.co/v1/models", "complete", "deny"),
        ("https://lite.duckduckgo.com/lite/?q=x", "search", "ask"),
        ("https://lite.duckduckgo.com/lite/?q=x", "fetch", "deny"),
        ("https://EN.wikipedia.org./wiki/Churn", "fetch", "ask"),
        ("https://en.wikipedia.org/wikipedia", "fetch", "deny"),
        ("https://en.wikipedia.org/w/api.php", "fetch", "deny"),
        ("https://en.wikipedia.org:8443/wiki/Churn", "fetch", "deny"),
        ("https://en.wikipedia.org.a.test/wiki/Churn", "fetch", "deny"),
        ("https://x.en.wikipedia.org/wiki/Churn", "fetch", "deny"),
    ],
)
def test_the_shipped_allow_list(url, kind, expected):
    assert verdict(url, kind) == expected


def test_the_operator_changes_what_is_asked():
    url = "https://en.wikipedia.org/wiki/Churn"
    assert verdict(url, web="approved") == verdict(url, allow_hosts=("en.wikipedia.org",)) == "allow"
    assert verdict(url, web="off", allow_hosts=("en.wikipedia.org",)) == "deny"
    assert verdict("https://a.test/", web="approved") == "deny"
    assert verdict("http://a.test/", allow_hosts=("a.test",)) == "allow"


def test_a_service_that_the_operator_replaced_is_no_longer_allowed():
    assert verdict(ROUTER, "complete", base_url="http://a.test/v1") == "deny"
    assert verdict(ROUTER, "complete", models={"analyst": "local:x"}) == "deny"
    assert verdict("https://lite.duckduckgo.com/lite/", "search", searxng_url="http://a.test") == "deny"


def test_a_wildcard_allows_one_label():
    hosts = ("x.a.test", "a.test", "x.y.a.test", "xa.test")
    assert [verdict(f"https://{h}/", allow_hosts=("*.a.test",)) for h in hosts] == ["allow", *["deny"] * 3]


@pytest.mark.parametrize("url", ["https://x.a.test/private/1", "http://x.y.a.test:81/%70rivate"])
def test_a_denial_in_the_file_beats_the_operator_on_any_port_and_spelling(policy_file, url):
    path = policy_file({"hosts": ["*.a.test"], "paths": ["/private/**"], "decision": "deny"})
    allowed = {"policy_file": path, "allow_hosts": ("x.a.test", "x.y.a.test:81")}
    assert verdict(url, **allowed) == "deny"
    assert verdict(url.replace("rivate", "ublic"), **allowed) == "allow"


def test_an_allow_list_with_no_rules_denies_everything(policy_file):
    assert verdict(ROUTER, "complete", policy_file=policy_file()) == "deny"


RULES = st.builds(
    Rule,
    name=st.just("rule"),
    kind=st.sampled_from(["fetch", "search"]),
    hosts=st.tuples(st.sampled_from([Site("x.a.test"), Site("*.a.test"), Site("b.test")])),
    methods=st.sampled_from([("GET",), ("POST",)]),
    paths=st.sampled_from([("/**",), ("/x",), ("/y/**",)]),
    decision=st.sampled_from(["allow", "ask", "deny"]),
    reason=st.just(""),
    operator=st.booleans(),
)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(RULES, max_size=6))
def test_order_never_matters_and_a_denial_is_never_outvoted(rules):
    request = ("fetch", "GET", parse_url("https://x.a.test/x"))
    decision = decide(rules, *request).decision
    matching = [rule.decision for rule in rules if rule.matches(*request)]
    assert decision == decide(rules[::-1], *request).decision
    assert (decision == "deny") == (not matching or "deny" in matching)


def test_only_public_or_named_addresses_of_a_site_are_used():
    rules = effective_rules(replace(OPTIONS, allow_hosts=("a.test", "10.0.0.2", "10.0.0.3:81")))
    address = parse_url("https://a.test/")
    ips = ["10.0.0.1", "10.0.0.2", "10.0.0.3", "93.184.215.14", "::1"]
    assert reachable(rules, decide(rules, "fetch", "GET", address), address, ips) == ips[1::2]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"host": "a.test"}, "runtime.0.host: Extra"),
        ({"hosts": []}, "runtime.0.hosts"),
        ({"methods": []}, "runtime.0.methods"),
        ({"paths": []}, "runtime.0.paths"),
        ({"paths": ["/a/*"]}, "runtime.0.paths"),
        ({"decision": "yes"}, "runtime.0.decision"),
        ({"hosts": ["*"]}, "bad host"),
        ({"hosts": ["*.org"]}, "bad host"),
        ({"hosts": ["https://a.test"]}, "bad host"),
        ({"methods": ["GET", "POST"]}, "must be .GET."),
        ({"credential": "HF_TOKEN"}, "only a model's rule"),
        ({"kind": "complete", "methods": ["POST"], "decision": "ask"}, "a model's rule is"),
    ],
)
def test_a_mistake_in_a_rule_is_named(policy_file, change, complaint):
    with pytest.raises(PolicyError, match=complaint):
        read_allowlist(policy_file(change))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "valid dictionary"),
        ("runtime: [", "line 1"),
        ("version: 2\ninstall: []\nruntime: []", "version"),
        ("version: 1\ninstall: [a.test]\nruntime: []", "install"),
        ("version: 1\ninstall: []\nruntime: []\nruntime: []", "repeated"),
        (None, "No such file"),
    ],
)
def test_an_unusable_file_is_named(tmp_path, text, complaint):
    if text is not None:
        (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(PolicyError, match=f"p.yaml.*{complaint}"):
        read_allowlist(tmp_path / "p.yaml")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"base_url": "localhost:11434"}, "--base-url.*http://"),
        ({"base_url": "https://me:hunter2@a.test/v1"}, "--base-url.*password"),
        ({"allow_hosts": ("https://a.test/x",)}, "--allow takes HOST"),
        ({"searxng_url": "a.test"}, "SearXNG"),
        ({"mcp": {"crm": Endpoint("ws://a.test")}}, "MCP server crm"),
        ({"hf_token": "hf_hunter2\nX: y"}, "HF_TOKEN"),
        ({"collector": Endpoint("http://a.test", {"X-Key": "hunter2é"})}, "X-Key"),
    ],
)
def test_a_bad_option_is_named_without_quoting_a_secret(options, complaint):
    with pytest.raises(UsageError, match=complaint) as raised:
        open_gateway(replace(OPTIONS, **options))
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("tail", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_every_usual_base_url_reaches_the_chat_endpoint(tail):
    assert chat_address(f"http://a.test:81{tail}").url == "http://a.test:81/v1/chat/completions"
