"""OLLAMA_HOST, which is often not a URL, read the way Ollama reads it."""

import ipaddress
from urllib.parse import urlsplit

from advisor.errors import AdvisorError

CLOUD_HOST = "ollama.com"
SCHEME_PORTS = {"http": 80, "https": 443}
OLLAMA_PORT = 11434
# A server listens on these. A client reaches it on loopback.
LISTEN_ADDRESSES = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


def unquoted(value: str) -> str:
    return value.strip().strip("\"'").strip()


def ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = ip_address(host)
    return address.is_loopback if address else host == "localhost"


def server_url(spelling: str) -> str:
    """`scheme://host:port/prefix`, with no slash at the end."""
    scheme, explicit, rest = unquoted(spelling).partition("://")
    if not explicit:
        scheme, rest = "http", scheme
    authority, _, prefix = rest.partition("/")
    if not explicit and authority.lower() == CLOUD_HOST:
        scheme, explicit = "https", "://"
    if ":" in authority and ip_address(authority):
        authority = f"[{authority}]"
    scheme = scheme.lower()
    try:
        parts = urlsplit(f"//{authority}")
        if scheme not in SCHEME_PORTS or " " in rest or not rest.isprintable():
            raise ValueError(spelling)
        port = parts.port or (SCHEME_PORTS[scheme] if explicit else OLLAMA_PORT)
    except ValueError:
        raise AdvisorError(
            "bad_input", "OLLAMA_HOST is not an address. Write it as host:port or as an http(s) URL."
        ) from None
    host = LISTEN_ADDRESSES.get(parts.hostname or "", parts.hostname or "")
    login = "".join(authority.rpartition("@")[:2])
    return f"{scheme}://{login}{f'[{host}]' if ':' in host else host}:{port}/{prefix}".rstrip("/")
