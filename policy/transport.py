"""The only code that opens a connection. Each carries one request, with no redirect, cookie or retry."""

import functools
import ipaddress
import os
import socket
import ssl
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx2

from policy.addresses import Address, is_ip
from policy.cancellation import wait_for
from policy.errors import Denied, Failed, Stopped
from policy.http_messages import HttpRequest, HttpResponse

CONNECT_SECONDS = 10
SILENCE_SECONDS = 300
_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Quill/0.1)", "Accept": "*/*", "Accept-Encoding": "gzip"}


def proxy_for(address: Address) -> str | None:
    """Return the proxy that the host's settings give for an address. Loopback never goes through one."""
    host = address.host
    if host == "localhost" or (is_ip(host) and ipaddress.ip_address(host).is_loopback):
        return None
    proxies = getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(address.authority) or _in_networks(host, proxies.get("no", "")):
        return None
    if "://" in proxy and not proxy.startswith(("http://", "https://")):
        message = "Only an HTTP proxy can be used. Set HTTPS_PROXY to one, or list the host in NO_PROXY."
        raise Denied("proxy", message, host=host, cause="unavailable", fatal=True)
    return proxy if "://" in proxy else f"http://{proxy}"


def _in_networks(host: str, no_proxy: str) -> bool:
    """Say whether `host` is an IP address in one of NO_PROXY's ranges, which urllib does not read."""
    for entry in no_proxy.split(","):
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip(), strict=False):
                return True
    return False


def prepare(address: Address) -> None:
    """Load what a request to `address` needs; httpx2 imports its lower layer on first use."""
    httpx2.HTTPTransport(verify=_tls_context(address)).close()


def _tls_context(address: Address) -> ssl.SSLContext:
    """Return the TLS settings. Plain HTTP gets empty ones, since the authorities are slow to load."""
    if address.scheme == "http":
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return _authorities(os.environ.get("SSL_CERT_FILE") or os.environ.get("REQUESTS_CA_BUNDLE"))


@functools.cache
def _authorities(bundle: str | None) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=bundle) if bundle else httpx2.create_ssl_context()
    except OSError:
        raise Failed(f"Can't read certificates from {bundle}. Set SSL_CERT_FILE to a PEM file.") from None
    # Python 3.13 refuses a CA that lacks optional extensions, as many companies' do. curl and browsers don't.
    context.verify_flags = context.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def exchange(
    request: HttpRequest, ips: Sequence[str], proxy: str | None, cancelled: threading.Event
) -> HttpResponse:
    """Send to the first of `ips` that accepts, with no second look-up, or by name through `proxy`."""
    with closing(_Connection(request, proxy, cancelled)) as connection:
        hosts = [request.address.host] if proxy else ips
        return wait_for(lambda: connection.send(hosts), cancelled, request.seconds)


class _Connection:
    """A connection that another thread can cut."""

    def __init__(self, request: HttpRequest, proxy: str | None, cancelled: threading.Event) -> None:
        self._request, self._proxy, self._cancelled = request, proxy, cancelled
        self._socket: socket.socket | None = None
        self._cut = False

    def close(self) -> None:
        self._cut = True
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def send(self, hosts: Sequence[str]) -> HttpResponse:
        name = self._request.address.authority
        try:
            for host in hosts[:-1]:
                with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
                    return self._send(host)
            return self._send(hosts[-1])
        except httpx2.ProxyError as error:
            raise Failed(f"The proxy refused {name} ({error}). Check HTTPS_PROXY and NO_PROXY.") from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                advice = "If your network inspects TLS, set SSL_CERT_FILE to its CA bundle."
                raise Failed(f"The certificate of {name} is not trusted ({error}). {advice}") from None
            through = " through the proxy" if self._proxy else ""
            raise Failed(f"Can't connect to {name}{through} ({error}).", transient=True) from None
        except httpx2.ReadTimeout:
            raise Failed(f"{name} sent nothing for {SILENCE_SECONDS:g} s; it may be overloaded.") from None
        except httpx2.HTTPError as error:
            # The error's text can quote what the server sent.
            raise Failed(
                f"The reply from {name} broke off ({type(error).__name__}).", transient=True
            ) from None

    def _send(self, host: str) -> HttpResponse:
        request, address = self._request, self._request.address
        headers = httpx2.Headers(_HEADERS)
        headers.update({**request.headers, "Host": address.authority})
        timeout = httpx2.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS).as_dict()
        # The certificate is checked against the name, though the connection goes to an IP address.
        name = None if self._proxy else address.host
        extensions = {"sni_hostname": name, "timeout": timeout, "trace": self._watch}
        url = replace(address, host=host).url
        built = httpx2.Request(
            request.method, url, headers=headers, content=request.body, extensions=extensions
        )
        with (
            httpx2.HTTPTransport(verify=_tls_context(address), proxy=self._proxy) as transport,
            closing(transport.handle_request(built)) as response,
        ):
            body = request.read(response.headers, self._bounded(response))
            return HttpResponse(response.status_code, response.headers, body)

    def _bounded(self, response: httpx2.Response) -> Iterator[bytes]:
        size, limit = 0, self._request.max_bytes
        for chunk in response.iter_bytes():
            size += len(chunk)
            if size > limit:
                raise Failed(f"The reply is larger than the limit of {limit:,} bytes.", cause="budget")
            yield chunk

    def _watch(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = info["return_value"].get_extra_info("socket")
        elif event.endswith(".started") and "close" not in event and (self._cut or self._cancelled.is_set()):
            raise Stopped
