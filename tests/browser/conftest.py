import os
import sys

import pytest

from policyhub.core.files import copy_sqlite
from tests.running import chromium, find_chromium, make_administrator, policyhub, serving


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """Migrated once, for every test's home."""
    home = tmp_path_factory.mktemp("empty") / "home"
    code = "from policyhub.site.startup import *; start_django(); migrate()"
    policyhub(home, "-c", code, command=[sys.executable])
    return home / "policyhub.sqlite3"


@pytest.fixture
def home(tmp_path, empty_database):
    (home := tmp_path / "home").mkdir(mode=0o700)
    copy_sqlite(empty_database, home / empty_database.name)
    return home


@pytest.fixture
def site(home):
    with serving(home) as site:
        yield site


@pytest.fixture
def page(site):
    """Signed in as administrator. A script error, or a breach of the content policy, fails the test."""
    if not find_chromium() and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    problems = []
    with chromium() as browser:
        page = browser.new_page(base_url=site.url, viewport={"width": 1366, "height": 800})
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        make_administrator(page, site)
        yield page
    assert problems == []
