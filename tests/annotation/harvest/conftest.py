"""No test here can look up a name or reach anything but its own server, even if the guard were broken."""

import ipaddress
import shutil
import socket
import time
from types import SimpleNamespace

import pytest

from annotation.harvest import fetcher
from tests.annotation.harvest.web import running_web

PUBLIC = "100.200.1.1"  # what names resolve to; never connected to


@pytest.fixture
def web():
    with running_web() as web:
        yield web


@pytest.fixture
def network(monkeypatch, web):
    """`names` overrides what a name resolves to. Every connection is noted, and goes to `web` instead."""
    network = SimpleNamespace(names={}, looked_up=[], connected=[], down=set(), public=PUBLIC)
    real_connect = socket.socket.connect

    def resolve(host, port, *arguments, **options):
        try:
            found = [str(ipaddress.ip_address(host))]
        except ValueError:
            network.looked_up.append(host)
            found = network.names.get(host, [PUBLIC])
            found = found() if callable(found) else found
        if not found:
            raise socket.gaierror(socket.EAI_NONAME, "unknown name")
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (address, port)) for address in found]

    def connect(self, address):
        network.connected.append(address[0])
        if address[0] in network.down:
            raise ConnectionRefusedError(111, "Connection refused")
        real_connect(self, ("127.0.0.1", web.port))

    def forbidden(*arguments):
        pytest.fail("a way to the network that has no stand-in was used")

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(socket.socket, "connect", connect)
    monkeypatch.setattr(socket.socket, "connect_ex", forbidden)
    for name in "gethostbyname", "gethostbyname_ex", "gethostbyaddr":
        monkeypatch.setattr(socket, name, forbidden)
    return network


@pytest.fixture(autouse=True)
def clock(monkeypatch, network, web, settings):
    """The fetcher's time passes only while it sleeps."""
    clock = SimpleNamespace(now=1000.0, time=time.time)
    clock.monotonic = web.now = lambda: clock.now
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(fetcher, "time", clock)
    settings.HARVEST_DELAY, settings.HARVEST_ALLOWED_NETWORKS = 1, []
    shutil.rmtree(settings.HOME / "harvests", ignore_errors=True)
    return clock


@pytest.fixture
def get():
    client = fetcher.Fetcher()
    yield client.get
    client.close()
