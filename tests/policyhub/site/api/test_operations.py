import io
import json
import uuid
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.agreement.independent import History
from annotation.agreement.report import Agreement
from annotation.codebooks.scheme import scheme_of
from annotation.coding import rounds
from annotation.coding.models import Answer
from modeling.learners.bundle import Bundle
from modeling.models import live_version
from policyhub.core.models import Job
from tests.analytics.asking import rows
from tests.modeling.made_up import WORDS, load_sentences
from tests.policyhub.site.api.calling import Caller
from tests.steps import (
    answer_next,
    codebook_of,
    export_bytes,
    exported,
    load,
    plain_units,
    run_waiting_jobs,
    train,
    write_codebook,
)

FUNDS, TALENT, RULES = WORDS


@pytest.fixture
def manager(cast):
    return Caller(cast.manager)


def answer(caller, *names, **more):
    hand = caller.post("next/")
    body = {"labels": {"topic": names}, "revision": hand["revision"], **more}
    caller.post(f"units/{hand['units'][0]['id']}/answer/", body, 204)
    return hand["units"][0]["id"], body


def test_from_an_empty_site_to_an_answer(cast):
    admin = Caller(cast.admin, "新")
    assert admin.post("/api/v1/projects/", {"name": "新", "title": "新项目"}, 201)["title"] == "新项目"
    assert (
        "already"
        in admin.post("/api/v1/projects/", {"name": "HEALTH", "title": "x"}, 400)["fields"]["name"][0]
    )
    file = SimpleUploadedFile("表.csv", "编号;内容\n007;=1+1\n".encode("gbk"))
    started = admin.client.post(f"{admin.base}imports/", {"files": file, "columns": ["编号=id", "内容=text"]})
    assert started.status_code == 202 and started.json()["job"]["has_no_worker"]
    run_waiting_jobs()
    assert admin.get(f"imports/{started.json()['id']}/")["job"]["message"] == "Units added: 1."

    dimension = {
        "name": "topic",
        "multi_label": True,
        "labels": [{"path": "供给 > 资金", "code": "1"}, {"path": "需求"}],
    }
    made = admin.post("codebooks/", {"name": "工具", "dimensions": [dimension]}, 201)
    run_waiting_jobs()
    more = {
        "dimensions": [
            {"name": "topic", "labels": [{"path": "供给 > 人才"}, {"path": "需求", "definition": "拉动"}]}
        ]
    }
    [changed] = admin.send("PATCH", f"codebooks/{made['id']}/", more).json()["dimensions"]
    assert changed["multi_label"] and [
        (it["path"], it["code"], it["definition"]) for it in changed["labels"]
    ] == [
        ("供给", "", ""),
        ("供给 > 资金", "1", ""),
        ("供给 > 人才", "", ""),
        ("需求", "", "拉动"),
    ]
    run_waiting_jobs()
    admin.post("members/", {"username": "ann", "role": "annotator"})
    answer(ann := Caller(cast.ann, "新"), "需求", "1")
    [unit] = admin.every("units/")
    assert (unit["key"], unit["text"], unit["labels"]) == ("007", "=1+1", {"topic": ["供给 > 资金", "需求"]})
    assert ann.post("next/")["why_none"] == "done"
    assert [each["name"] for each in ann.every("/api/v1/projects/")] == ["health", "新"]
    assert [each["action"] for each in admin.every("events/")] == [
        "role",
        "codebook",
        "codebook",
        "import",
        "creation",
    ]


def test_an_answer_is_stored_once_and_only_for_a_unit_that_was_served(project, cast):
    load(project, plain_units(3))
    write_codebook(project, cast.manager)
    unit_id, body = answer(ann := Caller(cast.ann), "A", key=str(uuid.uuid4()))
    ann.post(f"units/{unit_id}/answer/", body | {"labels": {"topic": ["B"]}}, 204)
    assert Answer.objects.count() == 1
    assert Caller(cast.bo).post(f"units/{unit_id}/answer/", body, 400)["code"] == "refused"
    for labels in {"topic": ["D"]}, {"topic": ["A|B"]}, {"topic": [">"]}, {"other": []}, {}:
        assert (
            "labels" in ann.post(f"units/{unit_id}/answer/", {"labels": labels, "revision": 1}, 400)["fields"]
        )
    assert (
        "one label"
        in ann.post(f"units/{unit_id}/answer/", {"labels": {"topic": ["A", "B"]}, "revision": 1}, 400)[
            "detail"
        ]
    )

    first, second = (unit["id"] for unit in ann.post("next/", {"count": 5})["units"])
    assert "another unit" in ann.post(f"units/{first}/answer/", body, 400)["detail"]
    ann.post(f"units/{first}/skip/", status=204)
    assert [unit["id"] for unit in ann.post("next/", {"count": 5})["units"]] == [second]
    ann.post("restore-skipped/", status=204)
    assert len(ann.post("next/", {"count": 5})["units"]) == 2


def test_a_conflict_is_reviewed_and_answers_stay_sealed_until_then(project, cast):
    load(project, plain_units(2))
    codebook = write_codebook(project, cast.manager)
    rounds.change_plan(codebook, per_unit=2, double_percent=0, majority=False)
    ann, bo, reviewer = map(Caller, (cast.ann, cast.bo, cast.reviewer))
    unit_id, _body = answer(ann, "A")
    ann.post(f"units/{unit_id}/flag/", {"comment": "不确定"}, 204)
    assert "A" not in json.dumps(bo.post("next/"))
    assert answer(bo, "B")[0] == unit_id
    assert [
        [it["id"] for it in reviewer.every("review/", kind=kind)]
        for kind in ("disputed", "flagged", "doubted")
    ] == [[unit_id], [unit_id], []]
    unit = reviewer.get(f"units/{unit_id}/")
    assert [(each["author"], each["labels"]) for each in unit["answers"]] == [
        ("ann", {"topic": ["A"]}),
        ("bo", {"topic": ["B"]}),
    ]
    decision = {
        "labels": {"topic": []},
        "revision": unit["revision"],
        "seen_at": unit["seen_at"],
        "note": "都不是",
    }
    decided = reviewer.post(f"units/{unit_id}/decide/", decision)
    assert (decided["state"], decided["labels"], decided["flags"][0]["reply"]) == (
        "final",
        {"topic": []},
        "都不是",
    )
    assert "Look again" in Caller(cast.manager).post(f"units/{unit_id}/decide/", decision, 400)["detail"]
    measured = Agreement(History(codebook), scheme_of(codebook).trees[0]).report()
    assert reviewer.get("agreement/") == json.loads(json.dumps(measured))

    rounds.open_round(
        codebook,
        cast.manager,
        "reading",
        [rounds.Task(answer_next(codebook, cast.ann, "C").item_id, cast.reviewer.pk, 0)],
    )
    other = project.units.exclude(pk=unit_id).get().pk
    assert reviewer.get(f"units/{other}/")["answers"] == []
    assert "sealed" in reviewer.post(f"units/{other}/decide/", decision, 400)["detail"]
    assert reviewer.post(f"units/{other}/unseal/")["answers"][0]["author"] == "ann"


def test_pages_miss_nothing_while_units_come_in_and_cost_the_same_queries(project, manager):
    load_sentences(project, 30, 30)
    train(project)
    keys = []
    for unit in manager.every("units/", limit=7):
        if not keys:
            load(project, plain_units(3, "late"))
        keys.append(unit["key"])
    assert keys == exported(project, "id")

    def queries(limit):
        with CaptureQueriesContext(connection) as made:
            manager.get("units/", limit=limit), manager.get("documents/", limit=limit)
        return len(made)

    assert queries(2) == queries(60)


def test_units_and_exports_agree_under_a_search(project, manager):
    load_sentences(project, 30, 30)
    train(project)
    assert manager.get("export/units/", probabilities=True) == export_bytes(project, probabilities=True)
    assert [unit["key"] for unit in manager.every("units/", key="s7")] == ["s7"]
    search = {"label": "供给", "where": "region=北"}
    lines = map(json.loads, manager.get("export/units/", format="jsonl", **search).splitlines())
    listed = [
        (it["key"], *it["labels"]["labels"], *it["predicted"]["labels"])
        for it in manager.every("units/", **search)
    ]
    assert len(listed) == 10 and listed == [(row["id"], row["labels"], row["predicted"]) for row in lines]


def test_models_are_trained_pinned_and_asked_about_new_texts(project, manager, tmp_path):

    codebook, texts = load_sentences(project, 60), ["财政补贴和经费", "教师培训与专家引进"]
    assert "Train a model" in manager.post("predictions/", {"texts": texts}, 400)["detail"]
    assert "settings" in manager.post("models/", {"recipe": "svm", "settings": {"epochs": 1}}, 400)["fields"]
    assert (
        "encoder"
        in manager.post("models/", {"recipe": "flat", "settings": {"encoder": "/etc"}}, 400)["fields"]
    )
    Job.objects.all().delete()
    for body in {"recipe": "quick", "seed": 3}, {"recipe": "svm", "settings": {"costs": "1"}}:
        job = manager.post("models/", body, 202)
        run_waiting_jobs()
        assert manager.get(f"jobs/{job['id']}/")["state"] == "done"
    assert manager.send("PUT", "models/1/pin/").status_code == 204
    listed = [(it["recipe"], it["seed"], it["is_pinned"]) for it in manager.every("models/")]
    assert listed == [("svm", 0, False), ("quick", 3, True)]
    assert {each["label"] for each in manager.get("models/1/")["labels"]} >= set(WORDS)

    asked = manager.post("predictions/", {"texts": texts}, 202)
    run_waiting_jobs()
    found = manager.get(f"predictions/{asked['id']}/")
    assert (asked["results"], found["version"]) == (None, 1)
    assert [each["labels"]["labels"] for each in found["results"]] == [[FUNDS], [TALENT]]
    zipfile.ZipFile(io.BytesIO(manager.get("models/1/download/"))).extractall(tmp_path)
    assert found["results"] == Bundle(tmp_path).predict(texts)
    manager.send("DELETE", "models/1/pin/")
    assert live_version(codebook).number == 2


def test_a_job_is_cancelled_and_tried_again(project, manager):
    load_sentences(project, 6)
    address = f"jobs/{manager.post('models/', {}, 202)['id']}/"
    assert [manager.post(f"{address}{verb}/")["state"] for verb in ("cancel", "retry")] == [
        "cancelled",
        "queued",
    ]


def test_reports_are_those_of_the_pages(project, manager):
    load_sentences(project, 90)
    assert manager.get("reports/shares/", by="region")["rows"] == rows(project, by="region")
    assert manager.get("reports/priorities/", variant="published")["rows"] == rows(
        project, "priorities", variant="published"
    )
    narrowed = manager.get("reports/shares/", leave_out="法规", **{"in": "region=北"})["rows"]
    assert {row["label"]: row["share"] for row in narrowed}[FUNDS] == 0.5
    compared = manager.get("reports/shares/", by="region", compare=["北", "南"], table="differences")
    assert "differences" in compared["tables"] and compared["rows"]
    assert "takes no `tau`" in manager.get("reports/shares/", 400, tau=1)["detail"]
    assert all(manager.get(f"reports/{name}/")["rows"] for name in ("heat", "corpus"))

    themes = manager.post("themes/", {"themes": 2}, 202)
    manager.post("saved-reports/", {"title": "报告"}, 202)
    run_waiting_jobs()
    assert manager.get(f"themes/{themes['id']}/")["rows"]
    [saved] = manager.every("saved-reports/")
    assert "报告" in manager.get(f"saved-reports/{saved['id']}/").decode()


def test_with_several_codebooks_one_must_be_named(project, cast, manager):
    load_sentences(project, 6)
    write_codebook(project, cast.manager, name="Goals")
    assert "Goals" in manager.get("units/", 400)["fields"]["codebook"][0]
    assert manager.post("next/", codebook="goals")["units"][0]["dimensions"] == ["topic"]
    assert codebook_of(project, "Goals").queue.served == 1


@pytest.mark.parametrize(
    ("method", "address", "body", "status", "code"),
    [
        ("GET", "units/?word=x", None, 400, "invalid"),
        ("GET", "units/?cursor=cD14", None, 400, "invalid"),
        ("GET", "units/?from=never", None, 400, "invalid"),
        ("GET", "units/?words=a&words=b", None, 400, "invalid"),
        ("GET", "units/?where=year=2024", None, 400, "refused"),
        ("GET", f"themes/{10**30}/", None, 404, "not_found"),
        ("GET", "/api/v1/", None, 404, "not_found"),
        ("GET", "units", None, 404, "not_found"),
        ("GET", "/api/v1/projects/a%00b/", None, 404, "not_found"),
        ("GET", f"jobs/{10**30}/", None, 404, "not_found"),
        ("GET", "agreement/", None, 400, "refused"),
        ("DELETE", "", None, 405, "method_not_allowed"),
        ("POST", "next/", "{", 400, "invalid"),
        ("POST", "next/", '{"\\ud800": 1}', 400, "invalid"),
        pytest.param("POST", "next/", "[" * 100_000, 400, "invalid", id="nested"),
        pytest.param("POST", "next/", " " * 3_000_000, 413, "too_large", id="large"),
    ],
)
def test_every_error_has_one_form(manager, method, address, body, status, code):
    reply = manager.send(method, address, body)
    assert (reply.status_code, reply.json()["code"], list(reply.json())) == (
        status,
        code,
        ["code", "detail", "fields"],
    )


def test_errors_come_in_chinese_if_asked(manager):
    reply = manager.client.get(f"{manager.base}units/?limit=x", headers={"Accept-Language": "zh-CN"})
    assert "整数" in reply.json()["detail"]


def test_so_has_a_fault_of_the_program(manager, monkeypatch):
    monkeypatch.setattr("policyhub.site.api.projects.units_of", lambda *given: 1 / 0)
    manager.client.raise_request_exception = False
    assert manager.get("", 500)["code"] == "server_error"
