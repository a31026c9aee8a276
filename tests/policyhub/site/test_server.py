import sqlite3
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest
from django.db import connection

from tests.running import children, policyhub, serving, until
from tests.steps import sqlite_only, table


def status(site, path, host):
    with closing(HTTPConnection(urlsplit(site.url).netloc)) as client:
        client.request("GET", path, headers={"Host": host})
        return client.getresponse().status


@sqlite_only
def test_sqlite_is_durable_and_lets_writers_queue(db):
    values = [
        connection.cursor().execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("journal_mode", "synchronous")
    ]
    assert (values, connection.transaction_mode) == (["wal", 2], "IMMEDIATE")


def test_it_listens_on_loopback_for_its_own_names_and_keeps_all_state_at_home(tmp_path):
    with serving(tmp_path / "home") as site:
        [listening] = psutil.Process(site.process.pid).net_connections()
        assert listening.laddr.ip == "127.0.0.1"
        assert [status(site, "/sign-in/", host) for host in ("localhost", "rebound.invalid")] == [200, 400]
        second = policyhub(tmp_path / "home", "serve", "--port", listening.laddr.port, check=False)
        assert "Cannot listen" in second.stderr
        until((tmp_path / "home/alive/gpu").exists)
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    assert (tmp_path / "home").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("how", ["terminate", "kill"])
def test_no_worker_outlives_the_server(tmp_path, how):
    with serving(tmp_path / "home") as site:
        workers = until(lambda: len(found := children(site, "run_worker")) == 2 and found)
        getattr(site.process, how)()
        until(lambda: not any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers))


@pytest.mark.parametrize("victim", ["run_job", "run_worker"])
def test_a_job_whose_process_is_killed_still_gets_done(tmp_path, victim):
    home, units = tmp_path / "home", tmp_path / "units.csv"
    units.write_text(table([["text", "labels"], *([f"word{n}", "AB"[n % 2]] for n in range(30))]))
    policyhub(home, "import", "p", units)  # leaves a training job waiting
    with serving(home) as site, closing(sqlite3.connect(home / "policyhub.sqlite3")) as database:
        [job] = until(lambda: children(site, "run_job"))
        (job if victim == "run_job" else job.parent()).kill()
        done = "SELECT attempt FROM core_job WHERE lock LIKE 'train%' AND state = 'done'"
        assert until(lambda: database.execute(done).fetchone()) == (2,)
