import json
import zipfile

import pytest
from django.apps import apps
from django.conf import settings
from django.db import models
from django.db.migrations.loader import MigrationLoader

from annotation.codebooks.scheme import scheme_of
from annotation.coding import queue, rounds
from annotation.coding.models import Answer, Item
from annotation.harvest.models import Address
from policyhub.core import accounts
from policyhub.core.access import Member
from policyhub.core.errors import Refusal
from policyhub.core.jobs.run import run_here
from policyhub.core.models import Job, Membership, Project, Role, Token, User
from policyhub.site.safekeeping import belongings, container, jobs, removal
from policyhub.site.safekeeping.archiving import FLEETING
from policyhub.site.safekeeping.renumbering import RULES
from tests import whole_project
from tests.steps import answer_next, codebook_of, load, plain_units, run_waiting_jobs, write_codebook
from tests.whole_project import portrait

pytestmark = pytest.mark.django_db(transaction=True)

WITHOUT_IDS = {
    "core.Job": "arguments",  # which an archive leaves out
    "corpus.Import": "options",
    "corpus.Original": "fields",
    "corpus.Document": "fields origins sketch marks",
    "corpus.Unit": "headings fields",
    "codebooks.Label": "former_names examples absences",
    "harvest.Harvest": "options",
    "modeling.Loop": "encoder_problem",
    "modeling.Vocabulary": "mined",
    "modeling.RecipeRun": "plan",
}


def archive(project, folder):
    run_here(jobs.request_archive(project, None, path := folder / f"{project.name}.zip"))
    return path


def opened(path, name="copy", with_team=False):
    run_here(jobs.request_opening(path, path.name, name, with_team, None, send=False))
    return Project.objects.get(name=name)


def counts(project):
    return {model._meta.label: belongings.rows_of(project, model).count() for model in belongings.tables()}


def standings(project):
    items = Item.objects.filter(codebook__project=project).order_by("pk")
    return list(items.values_list("state", "answers_wanted", "vacancies", "reserved"))


def everything():
    rows = {
        model._meta.label: model.objects.count() for model in [*belongings.tables(), User] if model is not Job
    }
    folders = belongings.STORED | belongings.DERIVED
    return rows, {path for name in folders for path in (settings.HOME / name).rglob("*") if path.is_file()}


def changed(path, change):
    with zipfile.ZipFile(path) as stored:
        members = {name: stored.read(name) for name in stored.namelist()}
    members[container.MANIFEST] = json.loads(members[container.MANIFEST])
    change(members)
    with zipfile.ZipFile(target := path.with_name("changed.zip"), "w") as written:
        for name, content in members.items():
            written.writestr(name, json.dumps(content) if isinstance(content, dict) else content)
    return target


@pytest.fixture
def small(project, cast):
    load(project, plain_units(6))
    answer_next(write_codebook(project, cast.manager), cast.ann, "A")
    run_waiting_jobs()
    return project


def test_every_table_is_a_projects_and_every_json_column_is_known():
    assert set(container.ours(apps)) - set(belongings.tables()) == {User, Token}
    for model in set(belongings.tables()) - set(FLEETING):
        label = model._meta.label
        stored = {field.name for field in model._meta.concrete_fields if isinstance(field, models.JSONField)}
        assert stored <= {*RULES.get(label, ()), *WITHOUT_IDS.get(label, "").split()}, label


def test_a_whole_project_comes_back_as_it_was_and_goes_without_a_trace(project, cast, client, tmp_path):
    load(cast.other, plain_units(3))
    answer_next(write_codebook(cast.other, cast.outsider), cast.outsider, "A")
    run_waiting_jobs()
    without = everything()
    whole_project.fill(project, cast)
    before, rows = portrait(project, cast.admin), counts(project)
    assert {label for label, count in rows.items() if not count} == {model._meta.label for model in FLEETING}

    copy = opened(archive(project, tmp_path))
    assert counts(copy) == rows | {"core.Event": rows["core.Event"] + 2}
    client.force_login(cast.admin)
    assert client.post("/projects/health/settings/delete/", {"name": "health"}).url == "/archives/"
    run_waiting_jobs()
    assert client.get("/projects/health/").status_code == 404
    assert portrait(copy, cast.admin) == before
    assert Address.objects.get().path.read_text(encoding="utf-8") == whole_project.NOTICE
    codebook = codebook_of(copy)
    ranked = next(lease for lease in queue.take(codebook, cast.reviewer, 5) if lease.suggested)
    assert scheme_of(codebook).checked(ranked.suggested, codebook.revision)

    removal.remove(copy, lambda done: None)
    gone = {"core.Project": without[0]["core.Project"] - 1, "core.Membership": 1}
    assert everything() == (without[0] | gone, without[1])
    [kept] = jobs.deleted_projects()
    client.post(f"/archives/{kept.name}/", {"open": ""})
    run_waiting_jobs()
    assert portrait(Project.objects.get(name="health"), cast.admin) == before


def test_elsewhere_its_people_cannot_sign_in_and_keep_their_answers(project, cast, settings, tmp_path):
    codebook = whole_project.fill(project, cast)
    rounds.change_plan(codebook, per_unit=2, double_percent=0, majority=False, also_labelled=True)
    before, path = portrait(project, cast.admin), archive(project, tmp_path)
    with zipfile.ZipFile(path) as stored:
        content = b"".join(map(stored.read, stored.namelist()))
    assert not any(
        secret.encode() in content for secret in (cast.ann.password, settings.SECRET_KEY, "outsider")
    )
    settings.SECRET_KEY = "another server's"

    copy = opened(path)
    people = belongings.people_of(copy)
    names = "admin,ann,ann (imported),bo,manager,reviewer,王"
    assert ",".join(sorted(each.display_name for each in people)) == names
    assert not people.filter(is_active=True).exists() and not copy.memberships.exists()
    assert standings(copy) == standings(project)
    after = portrait(copy, cast.admin)
    assert [after[name] for name in ("answers", "export")] == [before[name] for name in ("answers", "export")]
    assert after["agreement/"] == before["agreement/"]
    load(copy, plain_units(1, "later"))  # which clears away coders who have no answer

    User.objects.filter(pk=cast.bo.pk).update(username="someone-else")
    same = opened(path, "same", with_team=True)
    assert same.memberships.get(user=cast.reviewer).role == Role.REVIEWER
    invited = same.memberships.get(user__username="bo").user
    assert invited != cast.bo and accounts.invitation_path(cast.admin, invited)
    assert Answer.objects.filter(annotator=invited).exists()
    theirs = Answer.objects.filter(annotator=cast.ann)
    assert (
        theirs.filter(item__codebook__project=same).count()
        == theirs.filter(item__codebook__project=project).count()
    )


def test_an_earlier_releases_archive_is_upgraded(small, tmp_path):
    def make_earlier(members):
        manifest = members[container.MANIFEST]
        manifest["migrations"] = list((dict(manifest["migrations"]) | {"modeling": earlier}).items())
        del manifest["tables"]["modeling.Inquiry"], members["tables/modeling.Inquiry.jsonl"]

    earlier = MigrationLoader(None).get_migration_by_prefix("modeling", "0004").name
    copy = opened(changed(archive(small, tmp_path), make_earlier))
    assert Answer.objects.get(item__codebook__project=copy).annotator.display_name == "ann"


def _without_last_answer(members):
    members["tables/coding.Answer.jsonl"] = b""


def _pointing_elsewhere(members):
    row = json.loads(members["tables/coding.Answer.jsonl"])
    row[members[container.MANIFEST]["tables"]["coding.Answer"]["columns"].index("item_id")] = 10**6
    members["tables/coding.Answer.jsonl"] = json.dumps(row)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (_without_last_answer, "not whole"),
        (_pointing_elsewhere, "not whole"),
        (lambda members: members.update({"files/models/../../escaped": b"x"}), "not whole"),
        (lambda members: members.update({"tables/corpus.Unit.jsonl": b"[1,"}), "not whole"),
        (lambda members: [members.pop(name) for name in list(members) if "files/" in name], "not whole"),
        (lambda members: members.pop(container.MANIFEST), "not whole"),
        (lambda members: members[container.MANIFEST].update(format=2), "later release"),
        (lambda members: members[container.MANIFEST].pop("project"), "whole site"),
    ],
)
def test_a_bad_archive_is_refused_and_leaves_nothing(small, tmp_path, change, cause):
    path = changed(archive(small, tmp_path), change)
    before = everything()
    with pytest.raises(Refusal, match=cause):
        opened(path)
    assert everything() == before


def test_an_old_archive_lets_no_removed_member_back_in(small, cast, tmp_path):
    path = archive(small, tmp_path)
    accounts.remove_member(Member(cast.manager, small, Role.MANAGER), small.memberships.get(user=cast.bo))
    assert {each.user for each in opened(path).memberships.all()} == {cast.ann, cast.reviewer, cast.manager}


def test_a_job_from_an_archive_cannot_be_run(small, tmp_path, client, cast):
    small.jobs.update(state=Job.State.FAILED)
    job = opened(archive(small, tmp_path)).jobs.first()
    client.force_login(cast.admin)
    client.post(f"/projects/copy/jobs/{job.pk}/retry/")
    job.refresh_from_db()
    assert (job.state, job.task) == (Job.State.FAILED, "")


def test_a_manager_downloads_an_archive_and_an_administrator_uploads_it(small, cast, client, tmp_path):
    client.force_login(cast.manager)
    client.post("/projects/health/settings/", {"archive": ""})
    run_waiting_jobs()
    reply = client.get("/projects/health/settings/?download")
    (path := tmp_path / "given.zip").write_bytes(b"".join(reply.streaming_content))
    client.force_login(cast.admin)
    with path.open("rb") as file:
        assert "another short name" in client.post("/archives/", {"file": file}).text
    with path.open("rb") as file:
        client.post("/archives/", {"file": file, "name": "第二"})
    run_waiting_jobs()
    assert Membership.objects.filter(project__name="第二").count() == 4
    assert not list((settings.HOME / "downloads").glob("*.upload"))


def test_nothing_is_deleted_without_the_name_or_without_an_archive(small, cast, client, monkeypatch):
    def full_disk(*arguments, **more):
        assert client.get("/projects/health/").status_code == 404  # nobody can add to it meanwhile
        raise OSError(28, "No space left on device")

    before = counts(small)
    client.force_login(cast.admin)
    assert "Nothing was deleted" in client.post("/projects/health/settings/delete/", {"name": "Health"}).text
    client.post("/projects/health/settings/delete/", {"name": "health"})
    monkeypatch.setattr(container.Writer, "finish", full_disk)
    with pytest.raises(Refusal, match="disk is full"):
        run_waiting_jobs()
    assert (
        client.get("/projects/health/").status_code == 200 and "disk is full" in client.get("/archives/").text
    )
    assert counts(small) == before | {"core.Event": before["core.Event"] + 1} and not jobs.deleted_projects()


def test_a_deletion_that_is_cut_off_goes_on_and_keeps_its_archive(small, cast, monkeypatch):
    def cut_off(model, ids, delete=removal._delete):
        if model._meta.label == "corpus.Unit":
            raise OSError("cut off")
        delete(model, ids)

    job = jobs.request_deletion(small, cast.admin, "health")
    with monkeypatch.context() as patched, pytest.raises(Refusal, match="cut off"):
        patched.setattr(removal, "_delete", cut_off)
        run_here(job)
    assert not Project.objects.visible().filter(pk=small.pk).exists()
    [kept] = jobs.deleted_projects()
    assert Answer.objects.filter(item__codebook__project=opened(kept, "health")).count() == 1
    assert not Project.objects.filter(pk=small.pk).exists()


def test_a_project_whose_deletion_died_before_its_archive_comes_back(small):
    Project.objects.filter(pk=small.pk).update(state=Project.State.CLOSED)
    jobs.reopen_abandoned()
    assert Project.objects.visible().filter(pk=small.pk).exists()
