"""Each way to install gives a working site, away from the checkout. Run with `make test-installs`."""

import subprocess
import sys
import venv
from urllib.request import ProxyHandler, Request, build_opener

import psutil
import pytest

from tests.papers import as_page, opinion
from tests.running import ROOT, environment, policyhub, serving

pytestmark = pytest.mark.installs


def requirement(way, folder):
    if way == "wheel":  # built from the source archive, so that is checked too
        subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
        return str(next(folder.glob("*.whl")))
    return f"git+{ROOT.as_uri()}" if way == "git" else f"{ROOT}[neural]"


@pytest.mark.parametrize("way", ["folder-with-neural", "wheel", "git"])
def test_it_serves_and_trains(tmp_path, way):
    venv.create(tmp_path / "venv", with_pip=True)
    pip, command = tmp_path / "venv/bin/pip", [tmp_path / "venv/bin/policyhub"]
    install = [pip, "install", "--quiet", "--no-compile", "--constraint", ROOT / "constraints.txt"]
    subprocess.run([*install, requirement(way, tmp_path / "dist")], check=True, cwd=tmp_path)
    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    assert (packages / "torch").exists() == (way == "folder-with-neural")
    assert (packages / "annotation/codebooks/starters/instruments.csv").exists()

    home = tmp_path / "home"
    policyhub(home, "import", "p", packages / "policyhub/site/sample/units.csv", command=command)
    assert "Units predicted: 320" in policyhub(home, "train", "p", command=command).stdout
    (tmp_path / "a.html").write_text(as_page(opinion()), encoding="utf-8")
    assert "江苏省" in policyhub(home, "segment", "a.html", "--json", command=command).stdout
    with serving(home, command=command) as site:
        browser = build_opener(ProxyHandler({}))
        in_chinese = Request(site.setup_link(), headers={"Accept-Language": "zh-CN"})
        assert "欢迎使用 PolicyHub" in browser.open(in_chinese).read().decode()
        for name in "core/policyhub.css", "coding/workbench.js", "django_htmx/htmx-2.min.js":
            assert browser.open(f"{site.url}/static/{name}").status == 200


def test_make_run_serves(tmp_path):
    command = ["make", "--silent", "run", "ARGS=--port 0"]
    with psutil.Popen(
        command, cwd=ROOT, env=environment(tmp_path), stdout=subprocess.PIPE, text=True
    ) as make:
        try:
            link = next(line.strip() for line in make.stdout if "/setup/" in line)
            assert build_opener(ProxyHandler({})).open(link).status == 200
        finally:
            for process in make.children(recursive=True):
                process.kill()
