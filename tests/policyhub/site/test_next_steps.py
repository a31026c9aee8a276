from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotation.coding import rounds
from annotation.harvest import harvesting
from policyhub.core.jobs import lifecycle
from tests import tasks
from tests.modeling.made_up import load_sentences
from tests.steps import answer_next, codebook_of, load, plain_units, table, train, write_codebook


def steps(client, person):
    client.force_login(person)
    found = client.get("/projects/health/").context["steps"]
    assert all(client.get(address, follow=True).status_code == 200 for _step, address in found if address)
    return [step.title for step, _address in found]


def test_the_overview_leads_from_an_empty_project_to_a_report(client, project, cast):
    assert steps(client, cast.manager) == ["Bring in your texts"]
    load(project, plain_units(1))
    assert steps(client, cast.manager)[0] == "Make a codebook"
    assert steps(client, cast.ann) == ["Nothing to label yet"]
    codebook = write_codebook(project, cast.manager)
    assert steps(client, cast.manager) == ["Label units", "Hold a calibration round"]
    rounds.change_plan(codebook, per_unit=2, double_percent=0, majority=False)
    answer_next(codebook, cast.ann, "A")
    assert "Units that wait for a second person: 1" in steps(client, cast.manager)
    answer_next(codebook, cast.bo, "B")
    assert steps(client, cast.reviewer) == ["Settle conflicts and flags", "Check the agreement"]
    assert steps(client, cast.ann) == ["Only disputed units are left"]
    load(project, table([["id", "labels"], ["u0", "A"]]))
    assert steps(client, cast.manager)[-2:] == ["Read the report", "Save a report"]


def test_a_sample_that_is_declared_later_has_the_model_tested_again(client, project, cast):
    load_sentences(project, 60, 60)
    train(project)
    assert "Check the model" in steps(client, cast.manager)
    assert "random sample, which is still small" in client.get("/projects/health/").text
    load_sentences(project, 60, 60, random_sample=True)
    codebook = codebook_of(project)
    assert codebook.queue.changes - codebook.loop.changes_seen >= codebook.loop.retrain_every
    assert "still small" not in client.get("/projects/health/").text


def test_a_table_of_whole_documents_is_not_taken_for_units_in_silence(client, project, cast):
    client.force_login(cast.manager)
    for length, is_warned in (10, False), (2000, True):
        file = SimpleUploadedFile("a.csv", table([["text"], ["字" * length]]).encode())
        page = client.post("/projects/health/imports/", {"files": file}, follow=True).text
        assert ("as long as whole documents" in page) == is_warned


def test_files_that_wait_and_a_calibration_that_waits_are_steps(client, project, cast):
    client.force_login(cast.manager)
    client.post("/projects/health/imports/", {"files": SimpleUploadedFile("t.csv", b"text\nx")})
    assert steps(client, cast.manager) == ["Finish the import"]
    load(project, plain_units(5))
    write_codebook(project, cast.manager)
    project.memberships.filter(user=cast.bo).delete()
    address = reverse("new-calibrate-round", args=[project.name])
    ticked = [each.pk for each in client.get(address).context["form"].initial["people"]]
    assert client.post(address, {"people": ticked, "size": 2, "start": ""}).status_code == 302
    assert "Follow the calibration round" in steps(client, cast.manager)


def test_only_a_job_that_brings_texts_is_waited_for(client, project, cast):
    lifecycle.enqueue(tasks.echo, project, title="Train", lock="train:1")
    assert steps(client, cast.manager) == ["Bring in your texts"]
    lifecycle.enqueue(tasks.echo, project, title="Harvest", lock=harvesting.LOCK)
    assert steps(client, cast.manager) == ["The units are on their way"]
