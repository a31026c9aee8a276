"""The two ways to run: SQLite with a folder as the broker, or PostgreSQL and Redis, on loopback."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import psycopg
import pytest

from tests.running import policyhub, serving, until


def program(name):
    """Debian keeps PostgreSQL's off the path. Only CI must have them all."""
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    if not found and not os.environ.get("CI"):
        pytest.skip(f"{name} is not installed")
    return str(found)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    def __init__(self, folder):
        self._folder, self.port = folder, free_port()
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--no-sync", "--auth=trust", "--username=policyhub", "--locale=C.UTF-8")
        self.url = f"postgres://policyhub@127.0.0.1:{self.port}/postgres"

    def _run(self, name, *arguments):
        command = [program(name), "-D", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, stdout=subprocess.DEVNULL, check=True)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder}"
        self._run("pg_ctl", "start", "--wait", "-o", options, "-l", self._folder / "log")

    def stop(self):
        """As in a crash."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")


class Redis:
    def __init__(self, folder):
        self._folder, self.port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self.port}"

    def start(self):
        command = [program("redis-server"), "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self._process = subprocess.Popen(command, cwd=self._folder, stdout=subprocess.DEVNULL)
        until(lambda: _listens(self.port))

    def stop(self):
        self._process.kill()
        self._process.wait()


class Stack:
    def __init__(self, home, postgres=None, redis=None):
        self.home, self.postgres, self.redis = home, postgres, redis
        self.variables = {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url} if postgres else {}

    def run(self, *arguments, **more):
        return policyhub(self.home, *arguments, **self.variables, **more)

    def serving(self, *arguments, **more):
        return serving(self.home, *arguments, **self.variables, **more)

    def query(self, statement):
        opened = (
            psycopg.connect(self.postgres.url)
            if self.postgres
            else sqlite3.connect(self.home / "policyhub.sqlite3")
        )
        with closing(opened) as database:
            return database.execute(statement).fetchall()


@contextmanager
def running(kind, home):
    """`kind` is "sqlite" or "postgresql"."""
    if kind == "sqlite":
        yield Stack(home)
        return
    with tempfile.TemporaryDirectory() as folder, ExitStack() as started:
        servers = Postgres(Path(folder)), Redis(folder)
        for server in servers:
            server.start()
            started.callback(server.stop)
        yield Stack(home, *servers)
