"""The product as users run it: its command, and a real server with real workers, on loopback."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared" / "data"
COMMAND = (sys.executable, "-m", "policyhub")
PASSWORD = "quiet-harbour-42"


def environment(home, **more):
    withheld = ("DJANGO_SETTINGS_MODULE", "DATABASE_URL", "REDIS_URL")
    inherited = {name: value for name, value in os.environ.items() if name not in withheld}
    return inherited | {"POLICYHUB_HOME": str(home)} | more


def policyhub(home, *arguments, command=COMMAND, check=True, **more):
    done = subprocess.run(
        [*command, *map(str, arguments)],
        env=environment(home, **more),
        cwd=Path(home).parent,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert not check or done.returncode == 0, done.stderr
    return done


@dataclass
class Site:
    process: subprocess.Popen
    url: str

    def setup_link(self):
        """Only for a home that has no administrator yet."""
        return next(line.strip() for line in self.process.stdout if "/setup/" in line)


@contextmanager
def serving(home, *arguments, command=COMMAND, role="serve", **more):
    with subprocess.Popen(
        [*command, role, "--port", "0", *arguments],
        env=environment(home, **more),
        cwd=Path(home).parent,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        try:
            yield Site(process, re.search(r"http://\S+(?=/ )", process.stdout.readline())[0])
        finally:
            process.terminate()


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return value


def children(site, *words):
    def runs_it(process):
        try:
            return set(words) <= set(process.cmdline())
        except psutil.Error:
            return False

    return list(filter(runs_it, psutil.Process(site.process.pid).children(recursive=True)))


def find_chromium():
    return os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    quiet.append(
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    )  # loopback alone
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=quiet)


def save_and_wait(page):
    """Press Enter on the labelling page, wait until it is saved, and return the saved item's id."""
    item = page.get_attribute("#workbench", "data-item")
    page.keyboard.press("Enter")
    page.wait_for_selector(f"#workbench[data-unsent='0']:not([data-item='{item}'])")
    return int(item)


def make_administrator(page, site, username="admin"):
    page.goto(site.setup_link())
    page.fill("[name=username]", username)
    page.fill("[name=password1]", PASSWORD)
    page.fill("[name=password2]", PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url(site.url + "/")
