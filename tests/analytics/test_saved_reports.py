import io
import zipfile

import docx
import pytest
from lxml import html
from openpyxl import load_workbook

from analytics.models import SavedReport
from annotation.codebooks import editing
from modeling.models import live_version
from modeling.recipes.form import default_recipe
from modeling.recipes.jobs import request_experiment
from policyhub.core.errors import Refusal
from tests.analytics.test_pages import REPORT, content, fill
from tests.steps import codebook_of, load, run_waiting_jobs, train


@pytest.fixture
def manager(client, cast):
    client.force_login(cast.manager)
    return client


def save(client, language="en"):
    client.post(REPORT + "saved/", {"title": "Health <b>policy</b>", "language": language})
    run_waiting_jobs()
    return files(client)


def files(client):
    address = f"{REPORT}saved/{SavedReport.objects.latest('pk').pk}/?download="
    return {format: content(client.get(address + format)) for format in SavedReport.FORMATS}


def test_the_three_files_hold_the_projects_figures_and_never_change(project, manager):
    fill(project, 70)
    train(project)
    saved = save(manager)
    page = html.fromstring(saved["html"])
    assert page.findtext(".//h1") == "Health <b>policy</b>" and len(page.xpath("//figure/svg")) >= 8
    assert not page.xpath("//script | //link | //img | //*[@src or @href]")
    word = docx.Document(io.BytesIO(saved["docx"]))
    for text in page.text_content(), "\n".join(each.text for each in word.paragraphs):
        for fact in (
            "has 40 documents",
            "120 units of analysis",
            "70 units have a final answer",
            "random sample of 70 units",
            "PPI++",
            "macro F1",
            "Appendix: Coding table",
        ):
            assert fact in text
    assert len(word.inline_shapes) == len(page.xpath("//figure")) and len(word.tables) == len(
        page.xpath("//table")
    )
    styles = zipfile.ZipFile(io.BytesIO(saved["docx"])).read("word/styles.xml").decode()
    borders = styles.partition("Three-line Table")[2].partition("</w:tblBorders>")[0]
    assert {each.style.name for each in word.tables} == {"Three-line Table"}
    assert [side in borders for side in ("w:top", "w:bottom", "w:inside", "w:left")] == [
        True,
        True,
        False,
        False,
    ]

    workbook = load_workbook(io.BytesIO(saved["xlsx"]))
    coding = list(workbook["Coding table"].values)
    assert (len(coding), workbook["Documents"].max_row) == (121, 41)
    assert [row[3] for row in coding[1:]] == ["Final answer"] * 70 + ["Predicted"] * 50
    assert isinstance(workbook["Data 2"]["C2"].value, float)

    load(project, "text,labels\nlater,S > fund")
    train(project)
    assert files(manager) == saved


def test_it_has_the_chosen_views_in_the_chosen_language(project, manager):
    fill(project, 120)
    for name, query in (
        ("shares", "by=province&q=1"),
        ("priorities", "variant=published&tau=2"),
        ("corpus", ""),
    ):
        manager.post(f"{REPORT}saved/add/?{query}", {"analysis": name})
    manager.post(REPORT + "saved/", {"remove": codebook_of(project).sections.get(analysis="corpus").pk})
    page = html.fromstring(save(manager, "zh-hans")["html"])
    titles = [each.partition(" (")[0] for each in page.xpath("//h2/text()")]
    assert titles == ["研究方法", "单元占比（按省份）", "优先级评价指数", "附录：文档", "附录：编码明细表"]
    assert "τ = 2" in page.text_content() and "精确计数" in page.text_content()


def test_the_methods_have_the_scores_by_label_and_the_last_experiment(project, manager, cast):
    fill(project, 70)
    train(project)
    codebook = codebook_of(project)
    main = codebook.dimensions.order_by("pk").first()
    request_experiment(codebook, main.pk, [("", default_recipe("svm", codebook))], 1, None)
    run_waiting_jobs()
    tables = [each.text_content() for each in html.fromstring(save(manager)["html"]).xpath("//table")]
    by_label = next(each for each in tables if "Precision" in each)
    labels = live_version(codebook).details[str(main.pk)]["labels"]
    assert labels and all("{:.3f}–{:.3f}".format(*label["f1"][1:]) in by_label for label in labels)
    [compared] = [each for each in tables if "svm" in each]
    assert f"{codebook.experiments.get().result['rows'][0]['figures']['macro_f1'][0]:.3f}" in compared
    assert b"has changed since" not in files(manager)["html"]
    editing.add_dimension(codebook, cast.manager, "actor", [("State",)])
    assert save(manager)["html"].count(b"has changed since") >= 1


def test_agreement_is_in_the_methods(project, manager):
    load(project, "id,text\n" + "".join(f"{n},t{n}\n" for n in range(40)))
    load(
        project,
        "id,coder,labels\n"
        + "".join(f"{n},{who},{'AB'[n % 2 if who == 'p' or n else 1]}\n" for n in range(40) for who in "pq"),
    )
    assert "2 coders independently coded 40 units" in html.fromstring(save(manager)["html"]).text_content()


def test_a_view_that_no_longer_works_is_named_and_nothing_is_saved(project, manager, settings):
    load(project, "text,labels,date\na,A,2020")
    grouping = project.groupings.create(name="Stages", kind="periods", lines="now: 2020")
    manager.post(f"{REPORT}saved/add/?by=saved:Stages", {"analysis": "shares"})
    grouping.delete()
    manager.post(REPORT + "saved/", {"title": "t", "language": "en"})
    with pytest.raises(Refusal, match="Share of units by Stages: No unit has a field"):
        run_waiting_jobs()
    assert not SavedReport.objects.exists() and not list((settings.HOME / "reports").rglob("*.*"))


def test_deleting_it_removes_its_files(project, manager, settings, django_capture_on_commit_callbacks):
    load(project, "text,labels\na,A")
    save(manager)
    with django_capture_on_commit_callbacks(execute=True):
        manager.post(f"{REPORT}saved/{SavedReport.objects.get().pk}/", {"delete": ""})
    assert not list((settings.HOME / "reports").rglob("*.*"))
