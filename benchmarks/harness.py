"""What the benchmarks share: test tables from real text, a signed-in HTTP client, and timing."""

import csv
import gzip
import http.client
import json
import os
import random
import re
import statistics
import time
import uuid
from http.cookies import SimpleCookie
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from annotation.corpus.segmenter import Source, split
from tests.running import PASSWORD, SHARED

os.environ["POLICYHUB_ENCODER"] = "none"  # embedding would take the cores that are being timed

CORPUS = SHARED / "documents/bulk_corpus.jsonl.gz"
LABELS = [f"Side {side} > Instrument {side}{leaf}" for side in "ABC" for leaf in range(5)]


def real_passages() -> list[str]:
    with gzip.open(CORPUS, "rt", encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    return [
        text[passage.start : passage.end] for text in texts for passage in split(Source.of(text)).passages
    ]


def write_table(path: Path, passages: list[str], rows: int, labelled: float, prefix: str = "u") -> Path:
    """Labels are random: they give training its true size, and say nothing of its quality."""
    chance = random.Random(rows)
    with path.open("w", encoding="utf-8", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(["id", "text", "labels", "date", "region"])
        for row in range(rows):
            labels = "|".join(chance.sample(LABELS, chance.randint(1, 3))) * (chance.random() < labelled)
            text = passages[row * 7919 % len(passages)]
            table.writerow([f"{prefix}{row}", text, labels, chance.randint(2000, 2024), f"R{row % 31}"])
    return path


def timed(work, *arguments) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def median_time(work, *arguments, repeats: int = 5) -> float:
    return statistics.median(timed(work, *arguments) for _ in range(repeats))


def disk_sync_time(folder: Path) -> float:
    with (folder / "sync-probe").open("wb", buffering=0) as probe:
        return median_time(lambda: (probe.write(b"x" * 4096), os.fsync(probe.fileno())), repeats=50)


class Client:
    """One kept-alive connection, as a browser has."""

    def __init__(self, url: str, origin: str = "", csrf_cookie: str = "policyhub_csrf") -> None:
        self._csrf_cookie = csrf_cookie
        self.headers = {"Origin": origin} if origin else {}
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=3000)
        self.cookies: dict[str, str] = {}

    def request(self, path: str, body: bytes | None = None, content_type: str = "") -> bytes:
        headers = {
            "Cookie": "; ".join(map("=".join, self.cookies.items())),
            "X-CSRFToken": self.cookies.get(self._csrf_cookie, ""),
            "Content-Type": content_type,
            **self.headers,
        }
        self.connection.request("GET" if body is None else "POST", path, body, headers)
        reply = self.connection.getresponse()
        content = reply.read()
        if reply.status >= 400:
            raise RuntimeError(f"{path}: {reply.status} {content[:300]!r}")
        for header in reply.headers.get_all("Set-Cookie", []):
            self.cookies |= {name: cookie.value for name, cookie in SimpleCookie(header).items()}
        self.location = reply.headers.get("Location")
        return content

    def form(self, path: str, **fields: str) -> None:
        self.request(path, urlencode(fields).encode(), "application/x-www-form-urlencoded")

    def call(self, path: str, **body: object) -> dict:
        return json.loads(self.request(path, json.dumps(body).encode(), "application/json"))

    def become_administrator(self, link: str) -> None:
        self.request(urlsplit(link).path)
        self.form(urlsplit(link).path, username="admin", password1=PASSWORD, password2=PASSWORD)

    def upload(self, path: str, file: Path, field: str = "files") -> bytes:
        head = f'--cut\r\nContent-Disposition: form-data; name="{field}"; filename="{file.name}"\r\n\r\n'
        body = head.encode() + file.read_bytes() + b"\r\n--cut--\r\n"
        return self.request(path, body, "multipart/form-data; boundary=cut")


class Annotator:
    """Answers through the calls that the labelling page makes."""

    def __init__(self, client: Client, project: str) -> None:
        page = client.request(f"/projects/{project}/label/").decode()
        self.client, self.key = client, None
        self.api = re.search(r'data-api="(.*?)next/"', page)[1]
        self.label_ids = {
            part.partition('"')[0]: [int(pk) for pk in re.findall(r'type="checkbox" value="(\d+)"', part)]
            for part in page.split('data-dimension="')[1:]
        }
        self.owner = re.search(r'data-owner="(.*?)"', page)[1]
        self.reply = client.call(f"{self.api}next/", owner=self.owner)

    def answer(self) -> str:
        """Returns its key. After a failure it sends the same answer again, as the page does."""
        hand, self.key = self.reply["hand"], self.key or uuid.uuid4().hex
        self.reply = self.client.call(
            f"{self.api}answers/",
            owner=self.owner,
            have=[unit["item"] for unit in hand],
            item=hand[0]["item"],
            labels={key: [random.choice(self.label_ids[key])] for key in hand[0]["dimensions"]},
            revision=self.reply["revision"],
            key=self.key,
        )
        saved, self.key = self.key, None
        return saved


def invited(manager: Client, url: str, name: str) -> Client:
    manager.form("/projects/p/team/", username=name, role="1")
    [link] = set(re.findall(r"/join/[\w-]+/[\w-]+/", manager.request("/projects/p/team/").decode()))
    client = Client(url)
    client.request(link)
    client.request(form := client.location)
    client.form(form, new_password1=PASSWORD, new_password2=PASSWORD)
    return client


def wait_for_jobs(client: Client, meanwhile=lambda: time.sleep(0.05), limit: float = 900) -> None:
    deadline = time.monotonic() + limit
    while b"hx-trigger" in client.request("/projects/p/jobs/"):
        if time.monotonic() > deadline:
            raise TimeoutError("the jobs did not finish")
        meanwhile()


def stop_retraining(client: Client, project: str = "p") -> None:
    client.form(
        f"/projects/{project}/model/settings/", retrain_every="0", retrain_hours="0", strategy="default"
    )


def import_by_page(client: Client, table: Path) -> str:
    """Returns the page of its progress."""
    client.upload("/projects/p/imports/", table)
    preview = client.location
    client.request(preview)
    client.form(preview, start="")
    return preview


def print_table(results: dict[str, dict[str, float]]) -> None:
    """A small and a large run. Whole numbers are bytes, and the others seconds."""
    small, large = results.values()
    print(f"| | {' | '.join(results)} | Ratio |\n|---|---|---|---|")
    for name in small:
        print(f"| {name} | {shown(small[name])} | {shown(large[name])} | {large[name] / small[name]:.1f} |")


def shown(value: float | str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int):
        return f"{value / 2**20:.{2 if value < 2**23 else 0}f} MB"
    return f"{value:.1f} s" if value >= 1 else f"{value * 1000:.{1 if value < 0.1 else 0}f} ms"
