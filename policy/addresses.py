"""Parsing of URLs into one canonical form, so that the address that is checked is the one that is sent."""

import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

import idna

DEFAULT_PORTS = {"http": 80, "https": 443}
MAX_URL = 2000

_URL = re.compile(r"(https?)://([^/?#]*)([^?#]*)(?:\?([^#]*))?(?:#.*)?", re.IGNORECASE | re.ASCII)
_AUTHORITY = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[^:\[\]]+)(?::([0-9]{1,5}))?")
_NAME = re.compile(r"([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}")
# A resolver reads 2130706433, 0x7f.1 and 0177.0.0.1 as addresses; only the dotted decimal form passes.
_NUMERIC = re.compile(r"(.*\.)?([0-9]+|0x[0-9a-f]*)")
# Servers disagree on what these mean, so a path rule can't be applied to them. Matched after decoding.
_AMBIGUOUS = re.compile(r"/\.\.?(/|;|$)|//|\\|%[0-9a-fA-F]{2}|[\x00-\x1f\x7f]")
_KEPT = "%/:@!$&'()*+,;="
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int
    path: str
    query: str = ""

    @property
    def authority(self) -> str:
        return join_authority(self.host, None if self.port == DEFAULT_PORTS[self.scheme] else self.port)

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.authority}{self.path}" + (f"?{self.query}" if self.query else "")


def parse_url(url: str) -> Address:
    """Parse a URL, or raise ValueError. The error never quotes the URL, which may hold a password."""
    if len(url) > MAX_URL:
        raise ValueError(f"it is longer than {MAX_URL:,} characters")
    match = _URL.fullmatch(url)
    if not match or not url.isprintable():
        raise ValueError("it must start with http:// or https:// and hold no control character")
    scheme, path = match[1].lower(), match[3] or "/"
    host, port = parse_authority(match[2])
    if "%2f" in path.lower() or _AMBIGUOUS.search(unquote(path)):
        raise ValueError("its path is ambiguous (a dot segment, or a doubled or encoded separator)")
    query = quote(match[4] or "", _KEPT + "?")
    address = Address(scheme, host, port or DEFAULT_PORTS[scheme], quote(path, _KEPT), query)
    if len(address.url) > MAX_URL:
        raise ValueError(f"it is longer than {MAX_URL:,} characters once encoded")
    return address


def parse_authority(text: str) -> tuple[str, int | None]:
    """Split `HOST[:PORT]`, with the host in canonical form."""
    if "@" in text:
        raise ValueError("it holds a user name or password")
    match = _AUTHORITY.fullmatch(text)
    if not match or (match[2] and not 0 < int(match[2]) < 65536):
        raise ValueError("its host or port is malformed")
    try:
        return _host(match[1]), int(match[2]) if match[2] else None
    except ValueError:
        raise ValueError("its host is neither a valid name nor an IP address in the usual form") from None


def join_authority(host: str, port: int | None) -> str:
    return (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")


def _host(text: str) -> str:
    if text.startswith("["):
        address = ipaddress.IPv6Address(text[1:-1])
        return str(address.ipv4_mapped or address)
    name = (text if text.isascii() else idna.encode(text, uts46=True).decode()).lower().removesuffix(".")
    if len(name) > 253 or not _NAME.fullmatch(name):
        raise ValueError
    return str(ipaddress.IPv4Address(name)) if _NUMERIC.fullmatch(name) else name


def is_ip(host: str) -> bool:
    """Say whether a host in canonical form is an IP address."""
    return ":" in host or bool(_NUMERIC.fullmatch(host))


def is_public(ip: str) -> bool:
    """Say whether an IP address is on the internet. `is_global` alone passes multicast and wrapped IPv4."""
    address = ipaddress.ip_address(ip)
    if isinstance(address, ipaddress.IPv4Address):
        return address.is_global and not address.is_multicast
    if address in _NAT64:
        return is_public(str(ipaddress.IPv4Address(address.packed[-4:])))
    return address in _GLOBAL_UNICAST and address.is_global and not address.sixtofour and not address.teredo
