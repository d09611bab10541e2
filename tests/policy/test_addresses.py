import ipaddress
import socket
from contextlib import suppress

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from policy.addresses import is_ip, is_public, parse_url


@pytest.mark.parametrize(
    ("url", "spelling"),
    [
        ("HTTPS://Example.ORG.:443", "https://example.org/"),
        ("http://example.org:8080/a?b=c#part", "http://example.org:8080/a?b=c"),
        ("https://bücher.example/Größe 1", "https://xn--bcher-kva.example/Gr%C3%B6%C3%9Fe%201"),
        ("https://ｅxample。org/", "https://example.org/"),
        ("http://[0:0::1]:81/", "http://[::1]:81/"),
        ("http://[::ffff:127.0.0.1]/", "http://127.0.0.1/"),
        ("https://example.org/wiki/100%25_(song)", "https://example.org/wiki/100%25_(song)"),
    ],
)
def test_an_address_has_one_spelling(url, spelling):
    assert parse_url(url).url == spelling


@pytest.mark.parametrize(
    "url",
    [
        *("file:///etc/hosts", "ftp://a.test/", "//a.test/", "a.test", "http:///x", "httpſ://a.test/"),
        *("http://a.test@b.test/", "http://a.test\\.b.test/", "http://a.test%2eb.test/", "http://a..test/"),
        *("http://a.test:0/", "http://a.test:65536/", "http://a.test:/", "http://[::1%25lo]/"),
        *(
            "http://2130706433/",
            "http://0x7f.1/",
            "http://0177.0.0.1/",
            "http://127.1/",
            "http://0x7f000001/",
        ),
        *("http://a.test/x/../y", "http://a.test/x/%2e%2E/y", "http://a.test/x/..;/y", "http://a.test/./x"),
        *("http://a.test/x%2Fy", "http://a.test/x%5cy", "http://a.test//x", "http://a.test/%252e%252e/"),
        *("http://a.test/%00", "http://a.test/\r\nX: y", "http://a.test/\u202e"),
        pytest.param("http://a.test/" + "x" * 2000, id="long"),
        pytest.param("http://a.test/" + "é" * 400, id="long once encoded"),
    ],
)
def test_an_ambiguous_address_is_refused(url):
    with pytest.raises(ValueError, match=r"^its? "):
        parse_url(url)


PIECES = st.sampled_from([*"a.0:/@\\%?#[]é -_。", "127", "0x", "%2e", "..", "::1", "test", "1.2.3.4", "xn--"])


@settings(derandomize=True, max_examples=1000, deadline=None, database=None)
@given(st.lists(PIECES, min_size=1, max_size=4).map("".join), st.lists(PIECES, max_size=6).map("".join))
def test_the_client_and_the_resolver_read_an_accepted_address_as_the_policy_does(host, path):
    try:
        address = parse_url(f"http://{host}/{path}")
    except ValueError:
        return
    assert parse_url(address.url) == address
    sent = httpx2.URL(address.url)
    assert (sent.raw_host.decode(), sent.port or 80) == (address.host, address.port)
    assert sent.raw_path.decode().partition("?")[0] == address.path
    with suppress(OSError):
        assert socket.inet_ntoa(socket.inet_aton(address.host)) == address.host
    if is_ip(address.host):
        assert str(ipaddress.ip_address(address.host)) == address.host


@pytest.mark.parametrize(
    "ip",
    [
        *("127.0.0.1", "10.1.2.3", "192.168.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1"),
        *("::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff02::1"),
        *("::ffff:10.0.0.1", "::7f00:1", "64:ff9b::7f00:1", "2002:7f00:1::"),
    ],
)
def test_private_addresses_are_not_public_in_any_wrapping(ip):
    assert not is_public(ip)


@pytest.mark.parametrize("ip", ["93.184.215.14", "2606:2800:21f::1", "64:ff9b::5db8:d70e"])
def test_ordinary_addresses_are_public(ip):
    assert is_public(ip)
