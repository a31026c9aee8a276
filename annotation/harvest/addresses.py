"""Web addresses: the one form in which they are kept, and which hosts may be reached."""

import re
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import quote, unquote, urljoin, urlsplit

from django.conf import settings
from django.utils.translation import gettext as _

from annotation.harvest.errors import Barred
from policyhub.core.errors import Refusal

IPAddress = IPv4Address | IPv6Address

MAX_ADDRESS_LENGTH = 2000

_HOST = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?|[0-9a-f.]*:[0-9a-f:.]+")
_NUMBER = re.compile(r"\d+|0x[0-9a-f]*")
_SESSION = re.compile(r";jsessionid=[^?/]*", re.IGNORECASE)  # would make every visit's links look new
_PRINTABLE = "".join(map(chr, range(33, 127)))

_GLOBAL_UNICAST = ip_network("2000::/3")
_TRANSLATED = ip_network("64:ff9b::/96")
# Not public, although some versions of `ipaddress` call them global. The last is a cloud's own service.
_SPECIAL = [ip_network(n) for n in ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20", "168.63.129.16/32")]


def normalize(text: str, base: str = "", encoding: str = "utf-8") -> str:
    """An absolute address in ASCII, with no fragment. As in browsers, a query is in its page's `encoding`."""
    import httpx2

    too_long = Refusal(_("The address is longer than %d characters.") % MAX_ADDRESS_LENGTH)
    if len(text) > MAX_ADDRESS_LENGTH:
        raise too_long
    start, mark, query = re.sub(r"[\t\r\n]", "", text).strip().partition("#")[0].partition("?")
    try:
        query = quote(query, _PRINTABLE, "utf-8" if encoding.startswith("utf") else encoding, "replace")
        url = httpx2.URL(urljoin(base, _SESSION.sub("", start.replace("\\", "/")) + mark + query))
        if url.scheme not in ("http", "https"):
            raise Barred(_("Only addresses that begin with http:// or https:// are fetched."))
        if url.userinfo:
            raise Barred(_("An address with a user name or a password in it is not fetched."))
        if not _HOST.fullmatch(url.raw_host.decode()) or not (url.port is None or 0 < url.port < 2**16):
            raise ValueError(url)
        address = str(url.copy_with(raw_path=url.raw_path))
        literal_address(host_of(address))
    except (httpx2.InvalidURL, ValueError, OSError) as error:
        raise Refusal(_("This is not a valid web address.")) from error
    if len(address) > MAX_ADDRESS_LENGTH:
        raise too_long
    return address


def host_of(url: str) -> str:
    return urlsplit(url).hostname or ""


def identity(url: str) -> str:
    """A site that moves from http to https still has the same pages."""
    return url.partition("://")[2]


def readable(url: str) -> str:
    """With its Chinese in characters, where that is plain UTF-8."""
    text = unquote(url)
    return text if text.isprintable() and "\ufffd" not in text else url


def literal_address(host: str) -> IPAddress | None:
    """The address that a host spells out, also as 2130706433 or 0x7f.1. None for a name."""
    if ":" in host:
        return IPv6Address(host)
    host = host.removesuffix(".")
    return ip_address(socket.inet_aton(host)) if _NUMBER.fullmatch(host.rpartition(".")[2]) else None


def reachable(host: str, addresses: list[IPAddress]) -> list[IPAddress]:
    """Those of a host's addresses that may be connected to. Refuses if there is none."""
    if allowed := [address for address in addresses if _is_allowed(address)]:
        return allowed
    raise Barred(
        _(
            "%(host)s is not on the public internet. If you mean to harvest from it, ask whoever runs "
            "PolicyHub to add its network to the setting POLICYHUB_HARVEST_ALLOW."
        )
        % {"host": host if host == str(addresses[0]) else f"{host} ({addresses[0]})"}
    )


def _is_allowed(address: IPAddress) -> bool:
    carried = _carried(address)
    if any(address in network or carried in network for network in settings.HARVEST_ALLOWED_NETWORKS):
        return True
    if isinstance(carried, IPv6Address) and carried not in _GLOBAL_UNICAST:
        return False
    return carried.is_global and not carried.is_multicast and not any(carried in n for n in _SPECIAL)


def _carried(address: IPAddress) -> IPAddress:
    """The IPv4 address that an IPv6 address stands for, if any."""
    if isinstance(address, IPv4Address):
        return address
    if address in _TRANSLATED:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address
