"""The schema against the server, and the manual against both."""

import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from policyhub.core import tokens
from policyhub.site.api import reference
from tests import whole_project
from tests.modeling.made_up import sentence
from tests.policyhub.site.working import sign_in
from tests.running import ROOT


def test_the_schema_is_valid_and_its_page_lists_every_operation(client, cast):
    reference.schema.cache_clear()
    schema = client.get("/api/v1/schema/").json()
    validate_schema(schema)
    assert not GENERATOR_STATS  # it had to guess nothing
    client.force_login(cast.ann)
    page = client.get("/api/docs/").text
    operations = [each["operationId"] for methods in schema["paths"].values() for each in methods.values()]
    assert operations == re.findall(r'<details id="(\w+)"', page) != []


@pytest.mark.django_db(transaction=True)
def test_schemathesis_finds_no_fault(project, cast, live_server, tmp_path):
    """Ids are mostly real ones, so that it gets past the first check of each operation.

    API_EXAMPLES, API_SEED and API_PHASES=coverage,fuzzing make the search wider.
    """
    codebook = whole_project.fill(project, cast)
    real = {
        "project": "health",
        "unit_id": project.units.current().filter(items__answers__isnull=False).first().pk,
        "codebook_id": codebook.pk,
        "import_id": project.imports.first().pk,
        "job_id": codebook.theme_runs.get().job_id,
        "report_id": codebook.reports.get().pk,
        "number": 1,
        "analysis": "shares",
    }
    parameters = "\n".join(f'"path.{name}" = "{value}"' for name, value in real.items())
    parameters += f'\n"query.codebook" = "{codebook.name}"'
    (tmp_path / "schemathesis.toml").write_text(f"[parameters]\n{parameters}\n", encoding="utf-8")
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{live_server.url}/api/v1/schema/",
        f"--header=Authorization: Bearer {tokens.issue(cast.admin, 'test')}",
        # A request that fits the schema may name no label of the codebook; and 1 is taken for "1" or true.
        "--checks=all",
        "--exclude-checks=positive_data_acceptance,negative_data_rejection",
        f"--phases={os.environ.get('API_PHASES', 'fuzzing')}",
        f"--max-examples={os.environ.get('API_EXAMPLES', 10)}",
        f"--seed={os.environ.get('API_SEED', 0)}",
        "--generation-database=none",
        "--suppress-health-check=all",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=1500)
    assert done.returncode == 0, done.stdout[-20000:]


def test_the_manuals_examples_run(stack, tmp_path):

    chance, labels = random.Random(0), [whole_project.A, whole_project.B]
    rows = [
        f"u{n},{sentence(labels[n % 2], chance)},{labels[n % 2] * (n < 40)},{2020 + n % 3}" for n in range(50)
    ]
    (tmp_path / "units.csv").write_text("\n".join(["id,text,labels,date", *rows]), encoding="utf-8")
    stack.run("import", "health", "units.csv")
    examples = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(encoding="utf-8"), re.DOTALL
    )
    with stack.serving() as site, pytest.MonkeyPatch.context() as patched:
        client = sign_in(site, "health")
        page = client.request("/tokens/", b"name=notebook", "application/x-www-form-urlencoded").decode()
        patched.setenv("POLICYHUB_TOKEN", re.search(r"policyhub_\w{48}", page)[0])
        patched.setenv("POLICYHUB_URL", site.url)
        exec("\n".join(examples), made := {})
    assert made["units"]["id"].tolist() == [f"u{n}" for n in range(50)]
    assert set(made["shares"]["group"]) == {"2020", "2021", "2022"}
    assert (
        made["found"]["key"].tolist() == made["units"].query("text.str.contains('资金')")["id"].tolist() != []
    )
    assert made["predicted"]["labels"]["labels"] == [whole_project.A]
    assert stack.query("SELECT count(*) FROM coding_answer") == [(1,)]
