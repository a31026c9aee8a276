"""A team's server: the compose file's own commands, as local processes."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest
import redis
import yaml

from benchmarks.harness import Annotator, Client
from tests.policyhub.site.test_faults import states
from tests.policyhub.site.working import health, move, sign_in, stored_keys, units
from tests.running import COMMAND, ROOT, Site, children, environment, serving, until
from tests.stacks import free_port, program


def compose(**variables):
    with tempfile.NamedTemporaryFile() as no_variables:  # in place of a developer's .env
        command = [program("docker-compose"), "--env-file", no_variables.name, "--profile", "gpu", "config"]
        return subprocess.run(
            command, cwd=ROOT, env={"PATH": os.defpath, **variables}, capture_output=True, text=True
        )


@pytest.fixture(scope="module")
def services():
    return yaml.safe_load(compose(POSTGRES_PASSWORD="p@ss").stdout)["services"]


def test_the_file_is_valid_and_has_no_secret_of_its_own(services):
    assert "Set POSTGRES_PASSWORD" in compose().stderr
    assert all(each["healthcheck"]["test"] for each in services.values())
    assert [name for name, each in services.items() if "ports" in each] == ["web"]
    assert "\nUSER policyhub\n" in (ROOT / "Dockerfile").read_text()


def test_its_commands_share_the_work_and_a_job_that_is_delivered_twice_runs_once(
    services, team_stack, tmp_path
):
    stack, port = team_stack, str(free_port())
    places = {"policyhub": COMMAND, "python": [sys.executable], "0.0.0.0": ["127.0.0.1"]}
    surroundings = {"env": environment(stack.home, **stack.variables), "cwd": tmp_path, "encoding": "utf-8"}

    def local(command):
        return [part.replace("8000", port) for each in command for part in places.get(each, [each])]

    def is_healthy(name):
        check = local(services[name]["healthcheck"]["test"][1:])
        return subprocess.run(check, capture_output=True, **surroundings).returncode == 0

    names = ["web", "worker", "worker", "long-worker", "scheduler"]
    assert not is_healthy("worker")
    with ExitStack() as started:
        sites = []
        for name in names:  # all at once, on an empty database
            process = subprocess.Popen(
                local(services[name]["command"]), stdout=subprocess.PIPE, **surroundings
            )
            started.callback(started.enter_context(process).terminate)
            sites.append(Site(process, f"http://127.0.0.1:{port}"))
        until(lambda: all(map(is_healthy, {*names, "gpu-worker"})), 120)
        assert set(health(sites[0])[1].values()) == {"ok"}
        stack.run("import", "p", units(tmp_path, 200))

        [job] = until(lambda: children(sites[1], "run_job") + children(sites[2], "run_job"))
        job.suspend()  # its worker has claimed it
        [(number,)] = stack.query("SELECT id FROM core_job WHERE state = 'running'")
        again = f"from policyhub.core.jobs.worker import run_job; run_job.apply_async([{number}])"
        subprocess.run([sys.executable, ROOT / "manage.py", "shell", "-c", again], check=True, **surroundings)
        with redis.from_url(stack.redis.url) as broker:  # the other worker has taken it, and let it go
            until(lambda: (broker.llen("default"), broker.hlen("unacked")) == (0, 1))
        assert children(sites[1], "run_job") + children(sites[2], "run_job") == [job]
        job.resume()
        until(lambda: states(stack, "triggers.train") == [("done", 1)])

        annotator = Annotator(client := sign_in(sites[0]), "p")
        saved = [annotator.answer()]
        move(client, started.enter_context(stack.serving(role="web")))
        saved.append(annotator.answer())
        left = [each for site in sites for each in psutil.Process(site.process.pid).children(recursive=True)]
    assert stored_keys(stack) == sorted(saved) and not psutil.wait_procs(left, 10)[1]


def test_one_variable_serves_it_behind_a_tls_proxy(tmp_path):
    home, address = tmp_path / "home", "https://policy.example.org"
    check = [sys.executable, ROOT / "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    for variables, fails in ({}, True), ({"POLICYHUB_URL": address}, False):
        assert (
            bool(subprocess.run(check, env=environment(home, **variables), capture_output=True).returncode)
            == fails
        )
    with serving(home, role="web", POLICYHUB_URL=address) as site:
        link = site.setup_link()
        assert link.startswith(f"{address}/setup/")

        def get(host):
            connection = HTTPConnection(urlsplit(site.url).netloc)
            connection.request("GET", urlsplit(link).path, headers={"Host": host})
            return connection.getresponse()

        reply = get("policy.example.org")
        assert (
            "Secure" in reply.headers["Set-Cookie"]
            and "max-age" in reply.headers["Strict-Transport-Security"]
        )
        assert (reply.status, get("other.example.org").status, health(site)[0]) == (200, 400, 200)
        client = Client(site.url, origin=address)  # a proxy that does not pass the host's name on
        client.become_administrator(link)
        client.form("/new-project/", title="p", name="p")
        client.form("/projects/p/team/", username="ann", role="1")
        assert f"{address}/join/" in client.request("/projects/p/team/").decode()
