"""Every route against every role. A route that has no row here fails."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotation.codebooks.models import Label
from annotation.coding.models import Item
from modeling.models import Inquiry
from policyhub.core.models import User
from policyhub.site import urls
from policyhub.site.api import reference
from policyhub.site.api import urls as api_urls
from tests.policyhub.site.api.calling import Caller
from tests.steps import codebook_of, load, table, train

ROLES = ["ann", "reviewer", "manager", "admin"]
LEAST_ROLE = {
    "ann": "project workbench codebook codebook-revisions export-codebook api-next api-answer api-skip "
    "api-flag api-restore-skipped api-put-down api-earlier api-neighbours api-document api-progress",
    "reviewer": "units unit unseal-unit adjudicate agreement differing-units documents document report jobs "
    "report-crosstab report-heat report-network report-priorities report-themes report-corpus report-units "
    "groupings grouping",
    "manager": "upload import new-codebook starter-codebook import-codebook edit-codebook update-codebook "
    "delete-codebook add-dimension edit-dimension add-labels edit-label move-label merge-label split-label "
    "retire-label restore-label model train export cancel-job retry-job team remove-member original "
    "send-to-queue change-documents export-documents change-document document-metadata split-unit "
    "harvests harvest run-harvest copy-harvest progress check-unit rounds round close-round "
    "model-versions pin-model model-settings model-part try-model simulation "
    "download-model train-recipe import-predictions experiments terms "
    "audit project-settings top-up saved-reports add-section saved-report "
    "new-reading-round new-calibrate-round new-relabel-round new-repeat-round",
    "admin": "reset-password delete-project",
}
PROJECT_ROUTES = {route: role for role, routes in LEAST_ROLE.items() for route in routes.split()}
PATTERNS = {
    pattern.name: pattern
    for entry in urls.project_pages + urls.queue_calls
    for pattern in getattr(entry, "url_patterns", [entry])
}
API_LEAST_ROLE = {
    "ann": "get_project list_codebooks get_codebook next_units answer_unit skip_unit flag_unit "
    "restore_skipped",
    "reviewer": "list_documents list_units list_for_review get_unit unseal_unit decide_unit close_flags "
    "get_agreement list_jobs get_job get_report find_themes get_themes",
    "manager": "list_members set_role list_events list_imports start_import get_import export_units "
    "export_answers create_codebook update_codebook cancel_job retry_job list_models train_model get_model "
    "pin_model unpin_model download_model predict_texts get_prediction list_saved_reports save_report "
    "download_saved_report",
}
API_OPERATIONS = {name: role for role, names in API_LEAST_ROLE.items() for name in names.split()}
API = {
    each["operationId"]: (method.upper(), path)
    for path, methods in reference.schema()["paths"].items()
    for method, each in methods.items()
}
SITE_ROUTES = {"home", "password", "sign-out", "tokens", "api-docs"}
ADMIN_ROUTES = {
    "new-project": [],
    "sample-project": [],
    "archives": [],
    "archive": ["a.zip"],
    "archive-job": [1],
}
OPEN_ROUTES = {"sign-in", "setup", "join", "language", "health", "api-schema", "api-unknown", "api-root"}
VERSION = {"recipe": "quick", "seed": 0, "revision": 1, "trained_on": 0, "label_ids": [], "scores": []}
THEMES = {"asked": {"query": ""}, "found": 0, "used": 0, "labelled": 0, "model": None, "too_small": 0}
SCRIPT = "<script>alert(1)</script>"


def fill(project, rows=2, prefix=""):
    header = ["id", "text", "labels", "date", "title", SCRIPT]
    load(
        project,
        table([header, *([f"{prefix}{n}", SCRIPT, SCRIPT, 2020, SCRIPT, SCRIPT] for n in range(rows))]),
    )


def saved_report(codebook):
    report = codebook.reports.get_or_create(job=codebook.project.jobs.first(), title=SCRIPT, language="en")[0]
    report.path("html").parent.mkdir(parents=True, exist_ok=True)
    report.path("html").touch()
    return report


def ids_of(source):
    codebook = source.codebooks.first()
    return {
        "codebook_id": codebook.pk,
        "dimension_id": codebook.dimensions.get().pk,
        "label_id": Label.objects.get(dimension__codebook=codebook).pk,
        "item_id": Item.objects.filter(unit__project=source).first().pk,
        "import_id": source.imports.first().pk,
        "document_id": source.documents.first().pk,
        "unit_id": source.units.first().pk,
        "original_id": source.imports.first().originals.get().pk,
        "harvest_id": (source.harvests.first() or source.harvests.create(title=SCRIPT, options={})).pk,
        "round_id": codebook.rounds.get_or_create(number=2, kind="reading", author=User.objects.first())[
            0
        ].pk,
        "version_id": codebook.versions.get_or_create(number=1, defaults=VERSION)[0].pk,
        "grouping_id": source.groupings.get_or_create(name=SCRIPT, kind="groups", lines=SCRIPT)[0].pk,
        "report_id": saved_report(codebook).pk,
        "job_id": source.jobs.first().pk,
        "membership_id": source.memberships.last().pk,
    }


def api_address(operation, project, ids_from=None):
    codebook, job = (source := ids_from or project).codebooks.first(), source.jobs.first()
    inquiry = Inquiry.objects.get_or_create(codebook=codebook, texts=[], job=job)[0]
    if not codebook.theme_runs.exists():
        codebook.theme_runs.create(job=job, result={"by": None, "apart": False, "models": []} | THEMES)
    more = {"project": project.name, "prediction_id": inquiry.pk, "number": 1, "analysis": "shares"}
    return API[operation][1].format(**ids_of(source), **more)


def address(route, project, ids_from=None):
    ids = ids_of(ids_from or project)
    needed = {*PATTERNS[route].pattern.converters, *["codebook_id"] * route.startswith("api-")}
    return reverse(route, kwargs={"project": project.name, **{name: ids[name] for name in needed}})


def test_every_route_has_a_row():
    assert PATTERNS.keys() == PROJECT_ROUTES.keys()
    others = [getattr(pattern, "name", None) or pattern.urlconf_name for pattern in urls.urlpatterns]
    assert others[:3] == [urls.queue_calls, urls.project_pages, api_urls]
    assert set(others[3:]) == SITE_ROUTES | ADMIN_ROUTES.keys() | OPEN_ROUTES
    assert API.keys() == {*API_OPERATIONS, "list_projects", "create_project"}
    assert len({path for _method, path in API.values()}) == len(api_urls.urlpatterns)


@pytest.mark.parametrize("route", PROJECT_ROUTES)
def test_roles(client, project, cast, route):
    fill(project)
    path = address(route, project)
    visit = client.post(path)
    assert visit.status_code == 403 if route.startswith("api-") else visit.url.startswith("/sign-in/")
    client.force_login(cast.outsider)
    assert client.post(path).status_code == 404
    for role in ROLES:
        client.force_login(getattr(cast, role))
        path = address(route, project)  # the last role may have removed what it named
        read, written = client.get(path), client.post(path, "{}", "application/json")
        if ROLES.index(role) < ROLES.index(PROJECT_ROUTES[route]):
            assert (read.status_code, written.status_code) == (403, 403)
        else:
            assert read.status_code in (200, 405)
            assert written.status_code in (200, 302, 400)
            assert read.streaming or SCRIPT not in read.text
            assert "default-src 'self'" in read["Content-Security-Policy"]


@pytest.mark.parametrize("operation", API_OPERATIONS)
def test_roles_in_the_api(client, project, cast, operation):
    fill(project)
    method, path = API[operation][0], api_address(operation, project)
    assert client.generic(method, path).status_code == 401
    assert Caller(cast.outsider).send(method, path).status_code == 404
    for role in ROLES:
        status = Caller(getattr(cast, role)).send(method, path).status_code
        is_allowed = ROLES.index(role) >= ROLES.index(API_OPERATIONS[operation])
        assert status in (200, 202, 204, 400) if is_allowed else status == 403


def test_no_id_crosses_in_the_api(project, cast):
    fill(project)
    fill(cast.other, prefix="other")
    outsider, body = Caller(cast.outsider, "other"), {"labels": {"labels": []}, "revision": 1}
    bodies = {
        "answer_unit": body,
        "decide_unit": body,
        "flag_unit": {"comment": "x"},
        "update_codebook": {"dimensions": [{"name": "x", "labels": [{"path": "x"}]}]},
    }
    crossed = [name for name in API_OPERATIONS if "_id}" in API[name][1]]
    sent = [(API[name][0], api_address(name, cast.other, project), bodies.get(name)) for name in crossed]
    assert len(sent) == 16 and {outsider.send(*each).status_code for each in sent} == {404}
    assert {unit["key"] for unit in outsider.every("units/", words="script")} == {"other0", "other1"}
    assert [each["name"] for each in outsider.every("/api/v1/projects/")] == ["other"]
    outsider.post("/api/v1/projects/", {"name": "mine", "title": "Mine"}, 403)


def test_no_id_crosses_from_another_project(client, project, cast):
    fill(project)
    fill(cast.other)
    client.force_login(cast.outsider)
    crossed = {address(route, cast.other, project) for route in PATTERNS}
    crossed -= {address(route, cast.other) for route in PATTERNS}
    crossed.add(f"/projects/other/export/?download&codebook={codebook_of(project).pk}")
    assert len(crossed) == 49
    assert {client.post(path).status_code for path in crossed} == {404}


def test_only_an_administrator_makes_projects_and_sees_them_all(client, cast):
    theirs = [reverse(route, args=ids) for route, ids in ADMIN_ROUTES.items()]
    for path in *theirs, *map(reverse, SITE_ROUTES - {"sign-out"}):
        assert client.post(path).url.startswith("/sign-in/")
    for person in cast.outsider, cast.ann, cast.reviewer, cast.manager:
        client.force_login(person)
        assert {client.post(path).status_code for path in theirs} == {403}
    assert "Another project" not in client.get("/").text
    client.force_login(cast.admin)
    assert "Another project" in client.get("/").text


def test_pages_work_in_an_empty_project(client, project, cast):
    client.force_login(cast.admin)
    pages = [
        name for name, pattern in PATTERNS.items() if not pattern.pattern.converters and "api" not in name
    ]
    assert {client.get(reverse(name, args=["health"])).status_code for name in pages} == {200, 405}


def test_no_pages_query_count_grows_with_the_data(client, project, cast):
    def counts():
        found = {}
        for route in PATTERNS:
            client.get(path := address(route, project))
            with CaptureQueriesContext(connection) as queries:
                client.get(path)
            found[route] = len(queries)
        for operation in (name for name in API_OPERATIONS if API[name][0] == "GET"):
            caller.send("GET", path := api_address(operation, project))
            with CaptureQueriesContext(connection) as queries:
                caller.send("GET", path)
            found[operation] = len(queries)
        return found

    def grow(rows, prefix):
        fill(project, rows, prefix)
        answers = (
            [f"{prefix}{n}", f"coder {prefix}{(n + m) % 5}", SCRIPT] for n in range(rows) for m in (0, 1)
        )
        load(project, table([["id", "coder", "labels"], *answers]))
        project.memberships.create(user=User.objects.create_user(f"user {prefix}"), role=1)
        train(project)

    client.force_login(cast.admin)
    caller = Caller(cast.admin)
    grow(20, "first")
    counts()  # which makes the rows that its addresses name
    few = counts()
    for prefix in "abc":
        grow(60, prefix)
    assert {name: (few[name], count) for name, count in counts().items() if count > few[name]} == {}
