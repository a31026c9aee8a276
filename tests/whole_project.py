"""A small project of invented texts that has been through every step, and all that it shows of itself."""

import hashlib
import random
import re
import uuid

from django.test import Client

from analytics import jobs as report_jobs
from annotation.codebooks import editing, reshaping
from annotation.codebooks.models import Label
from annotation.codebooks.paths import parse_outline
from annotation.coding import answers, queue, rounds
from annotation.coding.models import Item
from annotation.corpus.models import Summary
from annotation.curation import counting
from annotation.curation.restructuring import Restructuring
from annotation.review import conflicts, decisions
from annotation.teamwork import drawing
from modeling.jobs import request_simulation
from modeling.learners.recipes import Recipe
from modeling.models import Loop, Vocabulary
from modeling.recipes import jobs as recipe_jobs
from modeling.recipes.form import default_recipe
from tests.modeling.made_up import WORDS, sentence
from tests.steps import choice, codebook_of, load, load_files, run_waiting_jobs, submit, table, train

NOTICE = """关于养老服务的意见

一、发展居家养老。
建设社区养老设施。

二、加强人才培养。
开展护理培训。

三、完善监管。
建立评估制度。
"""
A, B, C = WORDS


def fill(project, cast):
    chance = random.Random(0)
    labels = [[A, B, C][n % 3] for n in range(75)]
    rows = [[f"u{n}", sentence(it, chance), it * (n < 60), 2019 + n % 3] for n, it in enumerate(labels)]
    rows[0][2] = B  # a likely mistake
    load(project, table([["id", "text", "labels", "date"], *rows]))
    load_files(project, {"copy.txt": NOTICE.replace("。", ". "), "意见.txt": NOTICE})
    load(project, table([["id", "coder", "labels"], ["u74", "ann", C], ["u73", "王", B]]), coders="others")
    Loop.objects.update_or_create(codebook=codebook_of(project), defaults={"retrain_every": 0})
    _curate(project, cast)
    _label(project, cast)
    _learn(project, cast)
    _report(project, cast)
    harvest = project.harvests.create(author=cast.manager, title="Notices", options={"addresses": ["a"]})
    address = harvest.addresses.create(kind=3, url="https://example.org/a", state="fetched", name="a.txt")
    address.path.parent.mkdir(parents=True, exist_ok=True)
    address.path.write_text(NOTICE, encoding="utf-8")
    return codebook_of(project)


def _curate(project, cast):
    first, second = project.documents.filter(sketch__isnull=False).order_by("number")
    counting.count_again(project, [second.pk], cast.manager)
    counting.mark_copies(project, [first.pk], cast.manager, second.number)  # of a later row
    second.refresh_from_db()
    units = second.units.current().filter(is_passage=True).order_by("start")
    Restructuring(second, cast.manager).merge([unit.pk for unit in units[:2]])
    Summary.objects.create(unit=second.units.get(is_whole=True), method="textrank", text="发展居家养老。")


def _label(project, cast):
    def label(name):
        return Label.objects.get(dimension__codebook__project=project, name=name)

    editing.add_dimension(
        codebook_of(project), cast.manager, "工具", parse_outline("鼓励\n  补助\n  奖励\n限制")
    )
    editing.set_rules(label("限制").dimension, cast.manager, multi_label=True)
    run_waiting_jobs()
    codebook = codebook_of(project)
    drawing.calibrate(codebook, cast.manager, [cast.ann, cast.bo], 8)
    for person, names in (cast.ann, [A, B] * 4), (cast.bo, [A, B, A, B, A, B, C, C]):
        for name in names:
            [lease] = queue.take(codebook, person, 1)
            tool = "鼓励 > 补助" if name == A else "鼓励 > 奖励"
            submit(
                codebook, person, lease.item_id, choice(codebook, name) | choice(codebook, tool, dimension=1)
            )
    answers.flag(codebook, cast.bo, item=lease.item_id, comment="看不懂", key=uuid.uuid4())
    item = conflicts.disputed(codebook).exclude(pk=lease.item_id).first()
    decisions.decide(item, cast.reviewer, choice(codebook, A), codebook.revision, note="按定义")
    rounds.close_round(codebook.rounds.get())
    editing.describe_label(label("补助"), cast.manager, name="经费")
    reshaping.move(label("奖励"), cast.manager, None)
    reshaping.merge(label("限制"), cast.manager, label("奖励"))
    run_waiting_jobs()
    drawing.repeat(codebook := codebook_of(project), cast.manager, [cast.ann], 2)
    [lease] = queue.take(codebook, cast.ann, 1)
    submit(codebook, cast.ann, lease.item_id, choice(codebook, A) | choice(codebook, "奖励", dimension=1))


def _learn(project, cast):
    Vocabulary.objects.create(project=project, terms="居家养老")
    train(project)
    codebook, main = codebook_of(project), codebook_of(project).dimensions.order_by("pk").first()
    recipe = Recipe.stored(default_recipe("svm", codebook).as_stored() | {"costs": [1.0]})
    recipe_jobs.request_run(codebook, recipe)
    recipe_jobs.request_experiment(codebook, main.pk, [("", recipe)], 1, None)
    request_simulation(codebook, 20, 1, [])
    run_waiting_jobs()
    leases = queue.take(codebook, cast.bo, 4)
    suggested = next(lease for lease in leases if lease.suggested)
    submit(codebook, cast.bo, suggested.item_id, choice(codebook, C) | choice(codebook, dimension=1))


def _report(project, cast):
    codebook = codebook_of(project)
    project.groupings.create(name="时期", kind="periods", lines="早: 2019-2019\n晚: 2020-2021")
    main, label = (
        codebook.dimensions.order_by("pk").first(),
        Label.objects.get(dimension__codebook=codebook, name="法规"),
    )
    report_jobs.request_themes(codebook, f"dimension={main.pk}", 2, False)
    run_waiting_jobs()
    query = f"codebook={codebook.pk}&dimension={main.pk}&leave={label.pk}&by=year"
    codebook.sections.create(analysis="shares", query=query, title="Shares")
    codebook.sections.create(analysis="themes", query=f"run={codebook.theme_runs.get().pk}", title="Themes")
    report_jobs.request_report(codebook, cast.manager, "报告", "zh-hans", False)
    run_waiting_jobs()


PAGES = (
    "codebook/ documents/ units/ agreement/ rounds/ model/ model/versions/ model/experiments/ "
    "model/simulation/ model/terms/ report/ report/heat/ report/priorities/ report/network/ report/themes/ "
    "report/saved/"
)


def portrait(project, administrator):
    """The words of its pages and the bytes of its files, which name no id."""
    (client := Client()).force_login(administrator)
    codebook, base = codebook_of(project), f"/projects/{project.name}/"

    def content(address):
        reply = client.get(base + address)
        assert reply.status_code == 200, address
        return b"".join(reply.streaming_content) if reply.streaming else reply.content

    def words(address):
        main = re.search(r"<main.*</main>", content(address).decode(), re.DOTALL)[0]
        return " ".join(re.sub(r"<script.*?</script>|<[^>]*>", " ", main).split())

    items = Item.objects.filter(codebook=codebook).answered().order_by("pk")
    doubted = items.filter(finals__doubt__isnull=False)[:1]
    pages = {
        "revisions": [f"codebook/{codebook.pk}/revisions/"],
        "units": [
            f"units/{each.pk}/" for each in [*items.filter(answers__isnull=False).distinct(), *doubted]
        ],
        "documents": [f"documents/{each.pk}/" for each in project.documents.order_by("-number")[:2]],
        "rounds": [f"rounds/{each.pk}/" for each in codebook.rounds.order_by("pk")],
        "sections": [
            f"report/{it.analysis}/?{it.query}".replace("shares/", "")
            for it in codebook.sections.order_by("pk")
        ],
    } | {address: [address] for address in PAGES.split()}
    shown = {name: list(map(words, addresses)) for name, addresses in pages.items()}
    files = {
        "export": ["export/?download&probabilities"],
        "report": [f"report/saved/{codebook.reports.get().pk}/?download=docx"],
        "originals": [
            f"originals/{it.pk}/" for batch in project.imports.order_by("pk") for it in batch.originals.all()
        ],
    }
    for name, addresses in files.items():
        shown[name] = [hashlib.sha256(content(address)).hexdigest() for address in addresses]
    # Its last column is signed with ids.
    shown["answers"] = [
        line.rpartition(",")[0] for line in content("export/?download&answers").decode().splitlines()
    ]
    return shown
