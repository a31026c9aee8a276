"""A real site with someone at work on it."""

import json
import threading
from contextlib import contextmanager
from http.client import HTTPException

from benchmarks.harness import Annotator, Client, stop_retraining


def units(folder, count=3000, prefix="u", labelled=30):
    rows = (f"{prefix}{n},第{n}条 word{n % 7},{'甲乙'[n % 2] * (n < labelled)}" for n in range(count))
    (path := folder / f"{prefix}.csv").write_text("\n".join(["id,text,labels", *rows]), encoding="utf-8")
    return path


def sign_in(site, project="p"):
    client = Client(site.url)
    client.become_administrator(site.setup_link())
    stop_retraining(client, project)
    return client


def move(client, site):
    """To a server that was started again."""
    client.connection = Client(site.url).connection


def health(site):
    connection = Client(site.url).connection
    connection.request("GET", "/health/")
    reply = connection.getresponse()
    return reply.status, json.load(reply)


@contextmanager
def labelling(annotator: Annotator, saved):
    """Without a pause, until the block ends or a save fails."""
    is_over = threading.Event()

    def work():
        try:
            while not is_over.is_set():
                saved.append(annotator.answer())
        except (OSError, HTTPException, RuntimeError):
            annotator.client.connection.close()

    (thread := threading.Thread(target=work)).start()
    try:
        yield thread
    finally:
        is_over.set()
        thread.join()


def stored_keys(stack):
    return sorted(str(key).replace("-", "") for (key,) in stack.query('SELECT "key" FROM coding_answer'))
