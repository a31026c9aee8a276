"""The one fetcher: robots.txt, a pause between requests to a host, retries, redirects and size."""

import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from importlib.metadata import version
from urllib.parse import quote, urljoin

import httpcore2
import httpx2
from django.conf import settings
from django.utils.translation import gettext as _
from protego import Protego

from annotation.harvest.addresses import host_of, normalize
from annotation.harvest.connections import GuardedTransport
from annotation.harvest.errors import Barred, Missing, Passing, Unavailable, Unreachable
from annotation.harvest.limits import MAX_REDIRECTS, MAX_REPLY_MB, MAX_WAIT_SECONDS
from annotation.harvest.replies import Reply
from policyhub.core.errors import Refusal

ROBOT = "PolicyHub"
TIMEOUT_SECONDS = 10
RETRIES = 3
RETRY_SECONDS = 2
ROBOTS_BYTES = 512 * 1024  # RFC 9309 asks that at least 500 KiB be read
ROBOTS_KEPT_SECONDS = 3600
PASSING_STATUSES = {408, 425, 429}  # and those from 500 on


@dataclass
class _Robots:
    read_at: float
    rules: Protego
    refusal: Refusal | None = None  # why nothing may be fetched


class Fetcher:
    """`tick` is called often while it waits, and may raise to stop it."""

    def __init__(self, tick: Callable[[], None] = lambda: None) -> None:
        self._tick = tick
        self._client = httpx2.Client(
            transport=GuardedTransport(tick),
            trust_env=False,
            timeout=TIMEOUT_SECONDS,
            headers={"User-Agent": f"{ROBOT}/{version('policyhub')} (collects documents for research)"},
        )
        self._robots: dict[str, _Robots] = {}  # by the address of the robots.txt
        self._delays: dict[str, float] = {}  # these three by host
        self._last_request: dict[str, float] = {}
        self._not_before: dict[str, float] = {}

    def close(self) -> None:
        self._client.close()

    def get(self, url: str, referrer: str = "") -> Reply:
        return self._follow(normalize(url), referrer, is_robots=False)

    def _follow(self, url: str, referrer: str, is_robots: bool) -> Reply:
        for _hop in range(MAX_REDIRECTS + 1):
            if not is_robots:
                self._obey_robots(url)
            reply = self._insist(url, referrer, is_robots)
            if not (onward := reply.location or (not is_robots and reply.refresh())):
                return reply
            url = normalize(onward, url)
        raise Unavailable(_("The site sent the request on more than %d times.") % MAX_REDIRECTS)

    def _obey_robots(self, url: str) -> None:
        source = urljoin(url, "/robots.txt")
        robots = self._robots.get(source)
        if robots is None or time.monotonic() - robots.read_at > ROBOTS_KEPT_SECONDS:
            robots = self._robots[source] = self._read_robots(source)
        if robots.refusal:
            raise robots.refusal.with_traceback(None)
        if not robots.rules.can_fetch(url, ROBOT):
            raise Barred(
                _("The robots.txt of %s asks programs not to fetch this. Save it from a browser instead.")
                % host_of(url)
            )
        delay = robots.rules.crawl_delay(ROBOT) or 0
        if delay > MAX_WAIT_SECONDS:
            raise Barred(
                _("The site asks for %(delay)d seconds between requests. A harvest waits %(most)d at most.")
                % {"delay": delay, "most": MAX_WAIT_SECONDS}
            )
        self._delays[host_of(url)] = delay

    def _read_robots(self, source: str) -> _Robots:
        """By RFC 9309, a site with no such file allows everything, and one that cannot say, nothing."""
        text = ""
        refusal: Refusal | None = None
        try:
            text = self._follow(source, "", is_robots=True).content.decode("utf-8-sig", "replace")
        except Unavailable:
            pass
        except (Barred, Unreachable) as error:
            refusal = error
        except Refusal as error:
            refusal = Refusal(_("The site's robots.txt could not be read, so nothing is fetched. %s") % error)
        return _Robots(time.monotonic(), Protego.parse(text), refusal)

    def _insist(self, url: str, referrer: str, is_robots: bool) -> Reply:
        for _attempt in range(RETRIES):
            with suppress(Passing):
                return self._request(url, referrer, is_robots)
            self._hold(host_of(url), RETRY_SECONDS)
        try:
            return self._request(url, referrer, is_robots)
        except Unreachable:
            # If the whole site is down, its robots.txt will show it, and its other addresses fail at once.
            self._robots.pop(urljoin(url, "/robots.txt"), None)
            raise

    def _hold(self, host: str, seconds: float) -> None:
        self._not_before[host] = max(self._not_before.get(host, 0), time.monotonic() + seconds)

    def _wait_for_turn(self, host: str) -> None:
        turn = self._not_before.get(host, 0)
        if (asked := turn - time.monotonic()) > MAX_WAIT_SECONDS:
            raise Refusal(
                _("The site asks to be left alone for %d minutes. Run the harvest again after that.")
                % round(asked / 60)
            )
        if host in self._last_request:
            delay = max(settings.HARVEST_DELAY, self._delays.get(host, 0))
            turn = max(turn, self._last_request[host] + delay)
        self._tick()
        while (left := turn - time.monotonic()) > 0:
            time.sleep(min(left, 0.5))
            self._tick()

    def _request(self, url: str, referrer: str, is_robots: bool) -> Reply:
        host = host_of(url)
        self._wait_for_turn(host)
        try:
            with self._client.stream("GET", url, headers={"Referer": referrer} if referrer else {}) as answer:
                # As Latin-1, each byte is one character: sites put names of any encoding in headers.
                answer.headers.encoding = "latin-1"
                if answer.has_redirect_location:
                    location = quote(answer.headers["Location"], "%/:?#[]@!$&'()*+,;=\\", "latin-1")
                    return Reply(url, location=location or url)
                if not answer.is_success:
                    self._hold(host, _seconds_until(answer.headers.get("Retry-After", "")))
                    raise _refusal_for(answer.status_code)
                content = _start_of(answer) if is_robots else _all_of(answer)
                kind, name = (answer.headers.get(f"Content-{part}", "") for part in ("Type", "Disposition"))
                return Reply(url, content, kind, name)
        except httpcore2.TimeoutException as error:
            raise Unreachable(_("The site did not answer within %d seconds.") % TIMEOUT_SECONDS) from error
        except httpcore2.ConnectError as error:
            raise _connection_refusal(host, error) from error
        except (httpcore2.NetworkError, httpcore2.ProtocolError, httpx2.DecodingError) as error:
            raise Passing(_("The site broke off its reply, or sent a damaged one.")) from error
        finally:
            self._last_request[host] = time.monotonic()


def _start_of(answer: httpx2.Response) -> bytes:
    return next(answer.iter_bytes(ROBOTS_BYTES), b"")


def _all_of(answer: httpx2.Response) -> bytes:
    most = MAX_REPLY_MB * 2**20
    too_large = Refusal(_("The file holds more than %d MB, which is the limit.") % MAX_REPLY_MB)
    if (length := answer.headers.get("Content-Length", "")).isdecimal() and int(length) > most:
        raise too_large
    content = bytearray()
    for chunk in answer.iter_bytes():
        content += chunk
        if len(content) > most:
            raise too_large
    return bytes(content)


def _seconds_until(retry_after: str) -> float:
    if retry_after.isdecimal():
        return int(retry_after[:9])
    with suppress(ValueError, OverflowError):
        if moment := parsedate_tz(retry_after):
            return mktime_tz(moment) - time.time()
    return 0


def _refusal_for(status: int) -> Refusal:
    if status in (404, 410):
        return Missing(_("The site has no page at this address (HTTP %d).") % status)
    if status in PASSING_STATUSES or status >= 500:
        return Passing(_("The site is busy or out of order (HTTP %d). Run the harvest again later.") % status)
    return Unavailable(
        _("The site does not give this to programs (HTTP %d). Save it from a browser, and import the file.")
        % status
    )


def _connection_refusal(host: str, error: httpcore2.ConnectError) -> Refusal:
    cause = error.args[0] if error.args else error
    if isinstance(cause, ssl.SSLCertVerificationError):
        return Barred(
            _("The certificate of %(host)s cannot be trusted (%(cause)s). Check the address in a browser.")
            % {"host": host, "cause": getattr(cause, "verify_message", cause)}
        )
    return Unreachable(
        _("No connection to %(host)s could be made (%(cause)s).")
        % {"host": host, "cause": getattr(cause, "strerror", None) or cause}
    )
