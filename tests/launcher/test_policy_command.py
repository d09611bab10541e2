import json
import re
import socket
from dataclasses import replace

import pytest

from launcher.assets import ALLOWLIST
from launcher.commands.policy import check, show
from policy.options import Endpoint, GatewayOptions
from tests.running import cli, table

OPTIONS = GatewayOptions(ALLOWLIST, {"analyst": "a-model"}, web="ask")
ROUTER = "https://router.huggingface.co/v1/chat/completions"
ARTICLE = "https://en.wikipedia.org/wiki/Churn_rate"


@pytest.mark.parametrize(
    ("url", "method", "options", "verdict"),
    [
        (ROUTER, None, {}, "allow model"),
        (ROUTER, "get", {}, "deny unlisted"),
        ("https://huggingface.co/", None, {}, "deny unlisted"),
        (ARTICLE, None, {}, "ask wikipedia"),
        (ARTICLE, None, {"web": "approved"}, "allow wikipedia"),
        (ARTICLE, None, {"web": "off"}, "deny wikipedia"),
        (ARTICLE, "POST", {"web": "approved"}, "deny unlisted"),
        ("https://a.test/x", None, {"allow_hosts": ("a.test",)}, "allow --allow"),
        ("https://en.wikipedia.org@a.test/", None, {"web": "approved"}, "deny bad-address"),
    ],
)
def test_check_gives_the_verdict_and_rule_without_a_look_up(
    capsys, monkeypatch, url, method, options, verdict
):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("a name was looked up"))
    status = check(replace(OPTIONS, **options), url, method)
    assert capsys.readouterr().out.split()[:2] == verdict.split()
    assert status == (0 if verdict.startswith("allow") else 1)


@pytest.mark.parametrize("as_json", [True, False])
def test_show_has_the_operators_rules_and_none_of_their_keys(capsys, as_json):
    server = Endpoint("https://crm.test/mcp?key=hunter2", {"Authorization": "hunter2"})
    options = replace(OPTIONS, base_url="http://llm.test:81/v1", api_key="hunter2", mcp={"crm": server})
    assert show(options, as_json) == 0
    out = capsys.readouterr().out
    assert all(word in out for word in ("llm.test:81", "QUILL_API_KEY", "crm.test", "en.wikipedia.org"))
    assert "hunter2" not in out and "router.huggingface.co" not in out
    if as_json:
        assert [rule["name"] for rule in json.loads(out)["rules"] if rule["operator"]] == [
            "--base-url",
            "mcp:crm",
        ]


def test_check_gives_json_when_asked(tmp_path):
    done = cli(tmp_path, "policy", "check", ARTICLE.replace("en.", "EN."), "--json")
    expected = {"decision": "ask", "rule": "wikipedia", "method": "GET", "url": ARTICLE}
    assert done.returncode == 1 and expected.items() <= json.loads(done.stdout).items()


def test_a_reason_cannot_rub_out_the_rule_above_it(tmp_path):
    text = ALLOWLIST.read_text().replace("The language model that writes the analysis.", r'"\e[3A\e[JGröße"')
    done = cli(tmp_path, "policy", "--policy", table(tmp_path, "p.yaml", text), PYTHONIOENCODING="ascii")
    assert done.returncode == 0 and "router.huggingface.co" in done.stdout and "\x1b" not in done.stdout


def test_with_the_web_off_no_page_is_shown_as_allowed(capsys):
    show(replace(OPTIONS, web="off", allow_results=True, allow_hosts=("a.test",)), False)
    assert re.findall(r"(?m)^allow +(\S+)", capsys.readouterr().out) == ["model"]
