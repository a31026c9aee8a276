import ssl
from ipaddress import ip_network

import pytest
import trustme
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.harvest.addresses import normalize
from annotation.harvest.errors import Barred
from annotation.harvest.fetcher import Fetcher
from policyhub.core.errors import Refusal
from tests.annotation.harvest.web import HOST, SITE, redirect

NOT_PUBLIC = [
    "127.0.0.1",
    "127.9.9.9",
    "0.0.0.0",
    "0.1.2.3",
    "10.1.2.3",
    "172.16.0.1",
    "192.168.1.1",
    "169.254.7.7",
    "100.64.0.1",
    "198.18.0.1",
    "192.0.0.100",
    "192.0.2.1",
    "224.0.0.1",
    "240.0.0.1",
    "255.255.255.255",
    "::",
    "::1",
    "fe80::1",
    "fec0::1",
    "fd00::1",
    "ff0e::1",
    "2001:db8::1",
    "::ffff:10.0.0.1",
    "::10.0.0.1",
    "::ffff:0:a00:1",
    "64:ff9b::a00:1",
    "64:ff9b:1::1",
    "2002:a00:1::",
    "2001::a00:1",
]


def url_of(address):
    return f"http://[{address}]/" if ":" in address else f"http://{address}/"


@pytest.mark.parametrize("address", NOT_PUBLIC)
def test_an_address_that_is_not_public_is_refused_however_it_is_reached(get, web, network, address):
    network.names["inner.test"] = [address]
    web.pages |= {"/by-name": redirect("http://inner.test/"), "/by-number": redirect(url_of(address))}
    web.pages["/by-page"] = '<meta http-equiv="refresh" content="0; url=http://inner.test/">'
    for url in url_of(address), "http://inner.test/", *(SITE + path for path in web.pages):
        with pytest.raises(Barred, match="POLICYHUB_HARVEST_ALLOW"):
            get(url)
    assert set(network.connected) == {network.public}


@pytest.mark.parametrize(
    "host", ["2130706433", "0x7f000001", "0x7f.1", "127.1", "017700000001", "0", "127.0.0.1.", "127。0。0。1"]
)
def test_odd_spellings_of_a_number_are_seen_through(get, network, host):
    with pytest.raises(Barred, match="POLICYHUB_HARVEST_ALLOW"):
        get(f"http://{host}/")
    assert network.connected == network.looked_up == []


@pytest.mark.parametrize(
    "url",
    [
        "file:///notes.txt",
        "ftp://files.test/a.pdf",
        "javascript:alert(1)",
        "http://ann:secret@www.gov.test/",
        "http://0177.0.0.1/",
        "http://1.2.3.4.5/",
        "http://[fe80::1%25eth0]/",
        "http://%31%32%37.0.0.1/",
        "http://a..test/",
        "http://www.gov.test:99999/",
        "http://www.gov.test/" + "a" * 2000,
    ],
)
def test_other_addresses_are_refused_without_a_request(get, web, network, url):
    with pytest.raises(Refusal):
        get(url)
    assert network.connected == network.looked_up == []
    web.pages["/on"] = redirect(url)
    with pytest.raises(Refusal):
        get(SITE + "/on")
    assert web.asked == ["/on"]


def test_a_name_that_changes_its_address_never_gets_the_new_one_connected_to(get, network):
    answers = iter([[network.public]])
    network.names[HOST] = lambda: next(answers, ["10.0.0.5"])
    with pytest.raises(Barred):
        get(SITE + "/a")
    assert network.connected == [network.public]


def test_of_several_addresses_only_public_ones_are_tried_in_turn(get, web, network):
    network.names[HOST] = ["::1", "100.200.2.2", "10.0.0.5", "64:ff9b::64c8:101"]
    network.down.add("100.200.2.2")
    web.pages["/a"] = "found"
    assert get(SITE + "/a").content == b"found"
    assert set(network.connected) == {"100.200.2.2", "64:ff9b::64c8:101"}


def test_robots_txt_cannot_lead_inside_either(get, web, network):
    web.pages["/robots.txt"] = redirect("http://10.0.0.5/robots.txt")
    with pytest.raises(Barred):
        get(SITE + "/a")
    assert network.connected == [network.public]


def test_the_setting_opens_its_networks_and_no_others(get, web, network, settings):
    settings.HARVEST_ALLOWED_NETWORKS = [ip_network("10.1.0.0/16")]
    network.names |= {HOST: ["10.1.2.3"], "next-door.test": ["10.2.0.1"]}
    web.pages |= {"/a": "found", "/on": redirect("http://next-door.test/")}
    assert get(SITE + "/a").content == b"found"
    with pytest.raises(Barred, match=r"next-door\.test \(10\.2\.0\.1\)"):
        get(SITE + "/on")
    assert set(network.connected) == {"10.1.2.3"}


def test_proxies_of_the_environment_are_not_used(web, network, monkeypatch):
    for name in "http_proxy", "HTTP_PROXY", "ALL_PROXY":
        monkeypatch.setenv(name, "http://proxy.test:3128")
    web.pages["/a"] = "found"
    assert Fetcher().get(SITE + "/a").content == b"found"
    assert set(network.looked_up) == {HOST}


def test_a_certificate_must_be_trusted_and_be_for_the_hosts_name(web, network, monkeypatch, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(HOST, network.public).configure_cert(context)
    accept = web.get_request
    monkeypatch.setattr(web, "get_request", lambda: (context.wrap_socket(accept()[0], server_side=True), ""))
    web.pages["/a"] = "found"
    with pytest.raises(Barred, match="certificate"):
        Fetcher().get(f"https://{HOST}/a")
    assert len(network.connected) == 1

    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    assert Fetcher().get(f"https://{HOST}/a").content == b"found"
    with pytest.raises(Barred, match=r"certificate of other\.test"):
        Fetcher().get("https://other.test/a")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" HTTP://WWW.Gov.Test:80#top ", "http://www.gov.test/"),
        ("../通知 1.html", "http://www.gov.test/a/%E9%80%9A%E7%9F%A5%201.html"),
        ("files\\x.pdf", "http://www.gov.test/a/b/files/x.pdf"),
        ("x.do;jsessionid=0AF3?id=%31", "http://www.gov.test/a/b/x.do?id=%31"),
        ("?page=2", "http://www.gov.test/a/b/c.html?page=2"),
        ("//政务.test/x", "http://xn--zfr164b.test/x"),
        ("get?name=通知", "http://www.gov.test/a/b/get?name=%CD%A8%D6%AA"),
    ],
)
def test_addresses_are_read_as_a_browser_reads_them(text, expected):
    assert normalize(text, SITE + "/a/b/c.html", "gbk") == expected


@settings(derandomize=True, max_examples=400, database=None, deadline=None)
@given(st.lists(st.sampled_from(["http://", "a.test", "0x", "xn--", *"/\\:@[]%#?.;1 \0\n通。"]) | st.text()))
def test_any_text_is_refused_or_becomes_a_plain_address_that_stays_so(pieces):
    try:
        url = normalize("".join(pieces), SITE)
    except Refusal:
        return
    assert url.startswith(("http://", "https://")) and url.isascii() and url.isprintable() and " " not in url
    assert normalize(url) == url
