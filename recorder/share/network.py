"""The way out of a company's network: its proxy, and its certificate authorities."""

import ipaddress
import os
import ssl
from contextlib import suppress
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import certifi
import truststore

from recorder.share.connection import Later, is_loopback

_SCHEMES = {"http": "http", "https": "https"} | dict.fromkeys(
    ["socks", "socks5", "socks5h"], "socks5h"
)


def proxy_for(address: str) -> str | None:
    """httpx's own choice fails on `socks://`, and on IPv6 entries in NO_PROXY."""
    proxies, parts = getproxies(), urlsplit(address)
    proxy = (proxies.get(parts.scheme) or proxies.get("all") or "").strip()
    # A proxy must not see loopback traffic, which is not encrypted.
    if not proxy or is_loopback(address) or _is_exempt(parts.netloc, proxies.get("no", "")):
        return None
    scheme, _, rest = proxy.partition("://") if "://" in proxy else ("http", "", proxy)
    with suppress(ValueError, KeyError):
        if (given := urlsplit(f"//{rest}")).hostname and given.port != 0:
            return f"{_SCHEMES[scheme.lower()]}://{rest}"
    # It may hold a password, so it is not repeated.
    raise Later("HTTPS_PROXY or ALL_PROXY is no http://, https:// or socks5:// address.")


def _is_exempt(netloc: str, no_proxy: str) -> bool:
    for entry in no_proxy.replace(",", " ").split():
        with suppress(ValueError):
            network = ipaddress.ip_network(entry.replace("[", "").replace("]", ""), strict=False)
            if ipaddress.ip_address(urlsplit(f"//{netloc}").hostname or "") in network:
                return True
    return bool(proxy_bypass(netloc))


def authorities(address: str) -> ssl.SSLContext:
    """The system's, the usual public ones, and any that SSL_CERT_FILE or SSL_CERT_DIR name."""
    if address.startswith("http:"):  # Loading them takes 40 ms.
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(certifi.where())
    file, folder = (os.environ.get(name) or None for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"))
    try:
        if file or folder:
            context.load_verify_locations(file, folder)
    except OSError as error:
        raise Later(f"SSL_CERT_FILE names no file of PEM certificates: {file}") from error
    return context
