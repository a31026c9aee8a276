import os

import pytest

from tests.running import chromium, find_chromium, make_administrator, serving


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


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
