import gzip
import itertools
import threading
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from annotation.harvest import connections, fetcher
from annotation.harvest.errors import Barred
from policyhub.core.errors import Refusal
from tests.annotation.harvest.web import HOST, SITE, Answer, redirect


def gaps(times):
    return [later - earlier for earlier, later in itertools.pairwise(times)]


def test_requests_say_who_asks_and_keep_their_distance_for_each_host(get, web):
    web.pages |= {"/a": "a", "/b": "b", "//other.test/c": "c"}
    get(SITE + "/a")
    get(SITE + "/b", referrer=SITE + "/a")
    get("http://other.test/c")
    assert gaps([time for _place, _headers, time in web.requests]) == [1, 1, 0, 1]
    assert all(headers["User-Agent"].startswith("PolicyHub/") for _place, headers, _time in web.requests)
    assert web.requests[2][1]["Referer"] == SITE + "/a"


def test_robots_txt_is_read_once_and_obeyed(get, web):
    rules = "\ufeffUser-agent: policyhub\nDisallow: /内部/\nAllow: /内部/open\n"
    rules += "Disallow: /*.pdf$\nCrawl-delay: 7\n"
    web.pages |= {"/robots.txt": rules + "User-agent: *\nDisallow: /", "/a": "a", "/内部/open": "b"}
    assert [get(SITE + path).content for path in ("/a", "/内部/open")] == [b"a", b"b"]
    for path in "/内部/x", "/b.pdf":
        with pytest.raises(Barred, match=r"robots\.txt"):
            get(SITE + path)
    assert gaps([time for _place, _headers, time in web.requests]) == [7, 7]


def test_a_redirect_meets_the_robots_txt_of_its_own_host(get, web):
    web.pages |= {"/a": redirect("http://other.test/b"), "//other.test/robots.txt": redirect("/rules.txt")}
    web.pages["//other.test/rules.txt"] = "User-agent: *\nDisallow: /b\n" + "# long\n" * 100_000
    with pytest.raises(Barred, match=r"robots\.txt of other\.test"):
        get(SITE + "/a")
    assert "//other.test/b" not in web.asked


@pytest.mark.parametrize("robots", [Answer(status=403), redirect("/robots.txt"), "<html>首页</html>"])
def test_a_site_without_robots_txt_allows_everything(get, web, robots):
    web.pages |= {"/robots.txt": robots, "/a": "a"}
    assert get(SITE + "/a").content == b"a"


def test_a_site_whose_robots_txt_fails_allows_nothing_for_a_while(get, web, clock):
    web.pages |= {"/robots.txt": [Answer(status=503)] * 4 + [""], "/a": "a"}
    for _time in range(2):
        with pytest.raises(Refusal, match=r"robots\.txt could not be read.*503"):
            get(SITE + "/a")
    assert (web.asked, len(web.requests)) == ([], 4)
    clock.sleep(fetcher.ROBOTS_KEPT_SECONDS + 1)
    assert get(SITE + "/a").content == b"a"


def test_an_endless_crawl_delay_is_refused_and_not_shortened(get, web):
    web.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 86400"
    with pytest.raises(Barred, match="86400 seconds"):
        get(SITE + "/a")
    assert web.asked == []


CUT_OFF = Answer("half", headers={"Content-Length": 100})
DAMAGED = Answer("not gzip", headers={"Content-Encoding": "gzip"})


@pytest.mark.parametrize(
    "trouble", [Answer(status=500), Answer(status=429), CUT_OFF, DAMAGED, lambda _: None]
)
def test_what_may_pass_is_tried_three_more_times_two_seconds_apart(get, web, trouble):
    web.pages |= {"/a": [trouble] * 3 + ["whole"], "/b": [trouble] * 4 + ["whole"]}
    assert get(SITE + "/a").content == b"whole"
    with pytest.raises(Refusal):
        get(SITE + "/b")
    assert gaps(web.times("/a")) == gaps(web.times("/b")) == [2, 2, 2]


@pytest.mark.parametrize("status", [400, 401, 403, 404, 410, 412])
def test_what_will_not_pass_is_asked_for_once(get, web, status):
    web.pages["/a"] = Answer(status=status)
    with pytest.raises(Refusal, match=f"HTTP {status}"):
        get(SITE + "/a")
    assert web.asked == ["/a"]


def test_retry_after_is_waited_for(get, web, clock):
    clock.time = lambda: 1_700_000_000
    values = ["30", formatdate(clock.time() + 45, usegmt=True), "soon"]
    web.pages["/a"] = [*(Answer(status=429, headers={"Retry-After": value}) for value in values), "a"]
    assert get(SITE + "/a").content == b"a"
    assert gaps(web.times("/a")) == [30, 45, 2]


def test_a_long_retry_after_spares_the_whole_host(get, web):
    web.pages |= {"/a": Answer(status=503, headers={"Retry-After": 3600}), "//other.test/c": "c"}
    for path in "/a", "/b":
        with pytest.raises(Refusal, match="60 minutes"):
            get(SITE + path)
    assert get("http://other.test/c").content == b"c"
    assert web.asked == ["/a", "//other.test/c"]


def test_silence_ends_in_a_timeout(web, monkeypatch):
    over = threading.Event()
    web.pages["/a"] = lambda _handler: over.wait() and None
    client = fetcher.Fetcher()
    assert set(client._client.timeout.as_dict().values()) == {10}
    web.pages["/first"] = "so that robots.txt is read in peace"
    client.get(SITE + "/first")
    client._client.timeout = 0.05
    with pytest.raises(Refusal, match="did not answer"):
        client.get(SITE + "/a")
    over.set()


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_a_dripping_reply_is_given_up(get, web, monkeypatch, start):
    def drip(handler):
        handler.wfile.write(start)
        while True:
            handler.wfile.write(b"x")
            time.sleep(0.002)

    monkeypatch.setattr(connections, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    web.pages["/a"] = drip
    with pytest.raises(Refusal, match="too slowly"):
        get(SITE + "/a")
    assert web.asked == ["/a"]


def test_size_is_limited_as_declared_and_after_decompression(get, web):
    web.pages["/declared"] = Answer("x", headers={"Content-Length": 101 * 2**20})
    packed = gzip.compress(bytes(2**20))
    web.pages["/packed"] = Answer(packed * 5000, headers={"Content-Encoding": "gzip"})
    web.pages["/fine"] = Answer(packed * 2, headers={"Content-Encoding": "gzip"})
    for path in "/declared", "/packed":
        with pytest.raises(Refusal, match="100 MB"):
            get(SITE + path)
    assert get(SITE + "/fine").content == bytes(2**21)
    assert len(web.asked) == 3


def test_redirects_are_followed_with_cookies_and_raw_chinese_but_not_for_ever(get, web):
    web.pages["/a"] = Answer(status=301, headers={"Location": "/b", "Set-Cookie": "visit=1"})
    web.pages["/b"] = '<html><meta http-equiv="Refresh" content="0;URL=\'c\'">'
    web.pages["/c"] = redirect("/通知".encode().decode("latin-1"), 307)
    web.pages |= {"/通知": lambda handler: handler.headers["Cookie"], "/loop": redirect("/loop")}
    reply = get(SITE + "/a")
    assert (reply.url, reply.content) == (SITE + "/%E9%80%9A%E7%9F%A5", b"visit=1")
    with pytest.raises(Refusal, match="more than 10 times"):
        get(SITE + "/loop")
    assert web.asked.count("/loop") == 11


def test_a_site_that_is_gone_costs_its_retries_only_once_more(get, web, network):
    web.pages["/a"] = "a"
    get(SITE + "/a")
    network.down.add(network.public)
    network.connected.clear()
    for number in range(20):
        with pytest.raises(Refusal, match=f"No connection to {HOST}"):
            get(f"{SITE}/{number}")
    assert len(network.connected) == 8


def test_an_unknown_name_is_named(get, network):
    network.names["typo.test"] = []
    with pytest.raises(Refusal, match=r"No site named typo\.test"):
        get("http://typo.test/")
