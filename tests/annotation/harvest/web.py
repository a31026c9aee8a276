"""An invented government site on loopback, and the pages to fill it with."""

import http.server
import socketserver
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from urllib.parse import unquote

HOST = "www.gov.test"
SITE = f"http://{HOST}"


@dataclass
class Answer:
    body: bytes | str = b""
    status: int = 200
    headers: dict = field(default_factory=lambda: {"Content-Type": "text/html; charset=utf-8"})


def redirect(location, status=302):
    return Answer(status=status, headers={"Location": location})


def download(body, disposition=""):
    named = {"Content-Disposition": disposition} if disposition else {}
    return Answer(body, headers={"Content-Type": "application/octet-stream", **named})


class Handler(http.server.BaseHTTPRequestHandler):
    """A page is text, an `Answer`, a list of those to give in turn, or a function that writes for itself."""

    def do_GET(self):
        web, host = self.server, self.headers["Host"].rsplit(":", 1)[0]
        place = ("" if host == HOST else f"//{host}") + unquote(self.path)
        web.requests.append((place, self.headers, web.now()))
        answer = web.pages.get(place, Answer(status=404))
        if isinstance(answer, list):
            answer = answer.pop(0) if len(answer) > 1 else answer[0]
        with suppress(OSError):  # the client may hang up
            if callable(answer):
                answer = answer(self)
            if answer is not None:
                self.send(answer if isinstance(answer, Answer) else Answer(answer))

    def send(self, answer):
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        self.send_response(answer.status)
        for name, value in ({"Content-Length": len(body)} | answer.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Web(socketserver.ThreadingTCPServer):
    """Pages of HOST go by their path, and those of other hosts by //host/path."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.port = self.server_address[1]
        self.pages, self.requests = {}, []
        self.now = lambda: 0

    @property
    def asked(self):
        return [place for place, _headers, _time in self.requests if not place.endswith("/robots.txt")]

    def times(self, place):
        return [time for asked, _headers, time in self.requests if asked == place]


@contextmanager
def running_web():
    with Web() as web:
        threading.Thread(target=web.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield web
        finally:
            web.shutdown()


def framed(main, title="云岭市人民政府", head=""):
    return f"""<!DOCTYPE html><html><head><title>{title}</title>{head}</head><body>
<div class="top"><span>今天是2024年5月6日</span><a href="/wza/">无障碍</a></div>
<div class="dh"><ul><li><a href="/">首页</a></li><li><a href="/zwgk/">政务公开</a></li>
<li><a href="/col/col12/index.html">健康政策</a></li><li><a href="/download/">下载中心</a></li></ul></div>
<div class="main">{main}</div>
<div class="sidebar"><ul><li><a href="/rd/1.html">市长调研健康产业园区情况</a><span>2024-05-01</span></li>
<li><a href="/rd/2.html">我市举行春季重大项目集中开工活动</a><span>2024-04-01</span></li></ul></div>
<div class="db"><a href="http://www.province.test/">云岭省人民政府门户网站欢迎您</a>
<a href="http://record.test/query?id=1">云公网安备 00000000000001号</a></div>
<div class="footer"><a href="/about/guide.pdf">网站使用帮助和隐私保护声明手册</a></div></body></html>"""


def listing(entries, pager=""):
    rows = "".join(f'<li><a href="{url}">{title}</a><span>2023-03-05</span></li>' for url, title in entries)
    return framed(f'<ul class="list">{rows}</ul><div class="page">{pager}</div>')


def notice(title, links=""):
    """Its sentences differ with its title, so that two notices are not copies."""
    measures = [
        f"{title[::-1]}{word}{title[n::2]}，由市级财政安排{len(title) + n}万元。"
        for n, word in enumerate("甲乙丙")
    ]
    return framed(
        f"""<div class="article"><h1>{title}</h1><p>云政发〔2023〕{sum(map(ord, title)) % 900 + 1}号</p>
<p>一、总体要求</p><p>{measures[0] * 3}</p><p>二、重点任务</p><p>{measures[1] * 3}</p><p>{measures[2] * 3}</p>
<p>云岭市人民政府</p><p>2023年3月1日</p><p>{links}</p></div>""",
        title=f"{title}_云岭市卫生健康网",
    )


def pdf(text):
    """One page, with one line in a standard font."""
    stream = f"BT /F1 12 Tf 72 700 Td ({text}) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    body, table = "%PDF-1.4\n", "xref\n0 6\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{table}trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF".encode()
