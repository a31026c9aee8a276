import re

import pytest

from policyhub.core.models import Project
from tests.steps import exported, run_waiting_jobs


@pytest.mark.parametrize(("language", "label"), [("en", "Supply > Talent"), ("zh-hans", "供给型 > 人才支持")])
def test_one_click_makes_a_partly_labelled_project_in_two_languages(client, cast, language, label):
    client.force_login(cast.admin)
    for _ in range(2):
        client.post("/sample-project/", headers={"Accept-Language": language})
    run_waiting_jobs()
    rows = exported(Project.objects.get(is_sample=True))
    chinese = sum(bool(re.search("[一-鿿]", row["text"])) for row in rows)
    assert 100 < chinese < len(rows) - 100
    assert {"", label} < {row["labels"] for row in rows}
    assert "Invented texts, model-labelled" in client.get("/projects/sample/report/").text
