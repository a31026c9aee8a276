"""The only way out to the network. A name is resolved once, and only a checked address is connected to."""

import socket
import ssl
import time
from collections.abc import Callable, Iterable, Iterator
from ipaddress import ip_address
from typing import Any

import httpcore2
import httpx2
from django.utils.translation import gettext as _

from annotation.harvest.addresses import IPAddress, literal_address, reachable
from annotation.harvest.errors import Unreachable
from policyhub.core.errors import Refusal

ADDRESSES_TRIED = 2  # of each family
# A reply has FREE_SECONDS, and more for as long as it keeps up SLOWEST_RATE, in bytes a second.
FREE_SECONDS = 30
SLOWEST_RATE = 10_000
LONGEST_SECONDS = 900


class GuardedTransport(httpx2.BaseTransport):
    """Each request has a connection of its own, so each is checked, and has its own deadline."""

    def __init__(self, tick: Callable[[], None]) -> None:
        self._pool = httpcore2.ConnectionPool(
            ssl_context=httpx2.create_ssl_context(),
            max_keepalive_connections=0,
            network_backend=_Backend(tick),
        )

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        url = request.url
        target = httpcore2.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        response = self._pool.handle_request(
            httpcore2.Request("GET", target, headers=request.headers.raw, extensions=request.extensions)
        )
        return httpx2.Response(response.status, headers=response.headers, stream=_Body(response))

    def close(self) -> None:
        self._pool.close()


class _Body(httpx2.SyncByteStream):
    def __init__(self, response: httpcore2.Response) -> None:
        self._response = response

    def __iter__(self) -> Iterator[bytes]:
        return self._response.iter_stream()

    def close(self) -> None:
        self._response.close()


class _Backend(httpcore2.SyncBackend):
    def __init__(self, tick: Callable[[], None]) -> None:
        self._tick = tick

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore2.NetworkStream:
        allowed = reachable(host, _resolve(host, port))
        families = [[each for each in allowed if each.version == v][:ADDRESSES_TRIED] for v in (4, 6)]
        *earlier, last = [each for each in allowed if any(each in family for family in families)]
        for address in earlier:
            try:
                return _Watched(super().connect_tcp(str(address), port, timeout), self._tick)
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
                self._tick()
        return _Watched(super().connect_tcp(str(last), port, timeout), self._tick)


def _resolve(host: str, port: int) -> list[IPAddress]:
    if literal := literal_address(host):
        return [literal]
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except socket.gaierror as error:
        raise Unreachable(
            _("No site named %s was found. Check the spelling, and that this computer is online.") % host
        ) from error
    return list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))


class _Watched(httpcore2.NetworkStream):
    """A timeout only ends silence. This also ends a reply that drips, be it in the headers or the body."""

    def __init__(self, stream: httpcore2.NetworkStream, tick: Callable[[], None]) -> None:
        self._stream, self._tick = stream, tick
        self._opened = time.monotonic()
        self._received = 0

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        self._tick()
        allowance = min(FREE_SECONDS + self._received / SLOWEST_RATE, LONGEST_SECONDS)
        if time.monotonic() - self._opened > allowance:
            raise Refusal(_("The reply came too slowly, and was given up. Run the harvest again later."))
        data = self._stream.read(max_bytes, timeout)
        self._received += len(data)
        return data

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, timeout)

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore2.NetworkStream:
        self._stream = self._stream.start_tls(ssl_context, server_hostname, timeout)
        return self

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)

    def close(self) -> None:
        self._stream.close()
