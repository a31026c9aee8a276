import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from lxml import html

from annotation.codebooks import editing, reshaping
from annotation.codebooks.models import Label
from policyhub.core.models import Job
from tests.codebooks import label, outline, settled, tree_of
from tests.steps import codebook_of, exported, load, write_codebook


@pytest.fixture
def client(client, cast):
    client.force_login(cast.manager)
    return client


def at(route, *ids):
    return reverse(route, args=["health", *ids])


def words(response):
    return " ".join(" ".join(html.fromstring(response.text).find(".//main").itertext()).split())


def send(client, response, **changes):
    """The page's form, as a browser would send it."""
    form = html.fromstring(response.text).find(".//main//form")
    values = dict.fromkeys(form.xpath(".//input[@type='hidden']/@name"), "") | dict(form.form_values())
    return client.post(response.request["PATH_INFO"], values | changes, follow=True)


def upload(content, name="目标.csv"):
    return SimpleUploadedFile(name, content.encode())


def test_with_no_answers_a_change_needs_no_confirmation(client, project, cast):
    write_codebook(project, cast.manager)
    page = send(client, client.get(at("move-label", label(project, "C").pk)), parent=label(project, "A").pk)
    assert ("Saved as revision 2" in words(page), outline(project)) == (True, ["A", "A > C", "B"])


def test_a_confirmation_of_an_older_revision_is_previewed_again(client, project, cast):
    load(project, "text,labels\nx,A\ny,B\nz,C")
    preview = send(client, client.get(at("retire-label", label(project, "A").pk)))
    assert "go back to the queue 1" in words(preview)
    reshaping.merge(label(project, "B"), cast.manager, label(project, "A"))
    again = send(client, preview)
    assert "changed meanwhile" in words(again)
    assert ("go back to the queue 2" in words(again), outline(project)) == (True, ["A", "C"])
    send(client, again)
    assert "no longer in use" in words(send(client, again))
    assert (outline(project), codebook_of(project).revision) == (["C"], 3)


def test_a_rename_is_previewed_and_a_definition_is_not(client, project):
    load(project, "text,labels\nx,A > a\ny,B")
    form = client.get(at("edit-label", label(project, "A").pk))
    assert "That changes nothing" in words(send(client, form))
    page = send(client, form, definition="一\r\n二", examples="甲\r\n\r\n乙", hotkey="q", place=1, next="")
    assert page.request["PATH_INFO"] == at("edit-label", label(project, "A > a").pk)
    assert (label(project, "A").definition, label(project, "A").examples) == ("一\n二", ["甲", "乙"])
    preview = send(client, client.get(at("edit-label", label(project, "A").pk)), name="<i>A</i>")
    assert "Decisions that will read differently 1" in words(preview)
    send(client, preview)
    assert outline(project) == ["B", "<i>A</i>", "<i>A</i> > a"]
    assert "<i>A</i>" in words(client.get(at("codebook")))


def test_a_form_that_was_open_undoes_nobody_elses_change(client, project, cast):
    write_codebook(project, cast.manager)
    editing.add_example(label(project, "A"), cast.reviewer, "one")
    editing.add_example(label(project, "A"), cast.reviewer, "two")
    form = client.get(at("edit-label", label(project, "A").pk))
    editing.add_example(label(project, "A"), cast.reviewer, "three")
    send(client, form, definition="new")
    assert (label(project, "A").examples, label(project, "A").definition) == (["one", "two", "three"], "new")


def test_a_change_waits_for_a_running_job_and_keeps_what_was_typed(client, project):
    load(project, "text,labels\nx,A")
    Job.objects.update(state=Job.State.RUNNING)
    page = send(client, client.get(at("edit-label", label(project, "A").pk)), definition="typed")
    assert "Try again" in words(page)
    Job.objects.update(state=Job.State.DONE)
    send(client, page)
    assert label(project, "A").definition == "typed"


def test_rules_are_changed_and_a_maximum_needs_several_labels(client, project, cast):
    form = client.get(at("edit-dimension", write_codebook(project, cast.manager).dimensions.get().pk))
    assert "Tick" in words(send(client, form, max_labels=2))
    assert "At most 2 labels" in words(send(client, form, max_labels=2, multi_label="on"))


def test_revisions_say_who_did_what(client, project, cast):
    load(project, "text,labels\nx,A\ny,B\nz,C")
    reshaping.split(label(project, "A"), cast.manager, ["甲"], "beside")
    reshaping.merge(label(project, "B"), cast.manager, label(project, "C"))
    client.force_login(cast.ann)
    text = words(client.get(at("codebook-revisions", codebook_of(project).pk)))
    assert "manager “B” is merged into “C”." in text
    assert "“甲” is split off from “A”." in text
    assert "imported table The dimension “labels” is added. Labels: 3." in text


def test_reviewers_see_counts_and_annotators_do_not(client, project, cast):
    load(project, "text,labels\nx,A > a|A > b\ny,A > a")
    client.force_login(cast.reviewer)
    assert "Final answers A 2 a 2 b 1" in words(client.get(at("codebook")))
    client.force_login(cast.ann)
    assert words(client.get(at("codebook"))).endswith("Name A a b")


def test_a_file_makes_a_codebook_after_its_preview(client, project):
    form = client.get(at("import-codebook"))
    assert "Row 3" in words(send(client, form, file=upload("code,label\n1,A\n1,B")))
    assert "as .xlsx, as CSV" in words(send(client, form, file=upload("x", "a.pdf")))
    assert "Choose a file" in words(send(client, form))
    preview = send(client, form, file=upload("code,label\n1,效率\n2,公平\n2,公平"), multi_label="on")
    assert "left out: 4" in words(preview)
    assert ("公平" in words(preview), codebook_of(project)) == (True, None)
    send(client, preview)
    assert (codebook_of(project).name, outline(project)) == ("目标", ["效率", "公平"])
    assert tree_of(project).dimension.multi_label


def test_a_downloaded_codebook_is_edited_and_comes_back(client, project):
    load(project, "text,labels\nx,A")
    codebook = settled(project)
    content = b"".join(client.get(at("export-codebook", codebook.pk)).streaming_content).decode()
    preview = send(client, client.get(at("update-codebook", codebook.pk)), file=upload(content + ",,B"))
    assert ("“B” is added." in words(preview), outline(project)) == (True, ["A"])
    send(client, preview)
    assert (outline(project), exported(project, "labels")) == (["A", "B"], ["A"])


def test_a_label_of_another_project_is_no_target(client, project, cast):
    write_codebook(project, cast.manager)
    write_codebook(cast.other, cast.outsider, "Z")
    page = send(client, client.get(at("merge-label", label(project, "A").pk)), target=Label.objects.last().pk)
    assert ("valid choice" in words(page), outline(project)) == (True, ["A", "B", "C"])


def test_the_pages_queries_do_not_grow_with_the_labels(client, project, cast, django_assert_max_num_queries):
    editing.create_from_starter(project, cast.manager, "topics")
    for address in at("codebook"), at("edit-label", label(project, "Other").pk):
        with django_assert_max_num_queries(10):
            assert client.get(address).status_code == 200


def test_only_a_codebook_that_nobody_has_worked_with_is_deleted(client, project, cast):
    load(project, "text,labels\nx,A")
    used = codebook_of(project)
    unused = write_codebook(project, cast.manager)
    editing.add_dimension(unused, cast.manager, "actor", [("State", "City")])
    assert ["Delete" in words(client.get(at("edit-codebook", it.pk))) for it in (used, unused)] == [
        False,
        True,
    ]
    assert "cannot be deleted" in words(client.post(at("delete-codebook", used.pk)))
    client.post(at("delete-codebook", unused.pk))
    assert (settled(project), exported(project, "labels")) == (used, ["A"])

    screening = {"action": "screen", "all_found": "on", "reason": "wrong file"}
    client.post(at("change-documents"), screening)
    client.post(at("delete-codebook", used.pk))
    assert not project.codebooks.exists()
    load(project, "text\nx")
    assert "count it again" in project.jobs.filter(task__endswith="run_import").latest("pk").message
