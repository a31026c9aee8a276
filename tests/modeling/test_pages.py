"""The model's pages, and the jobs behind them."""

import pytest
from sklearn.metrics import precision_recall_fscore_support

from annotation.codebooks import editing
from annotation.codebooks.models import Label
from modeling.models import Loop, Simulation, Trial, live_version
from modeling.pages.scores import advice
from policyhub.core.errors import Refusal
from tests.modeling.made_up import WORDS, load_sentences
from tests.steps import exported, load, records, run_waiting_jobs, table, take_next, train

PAGES = "/projects/health/model/"
SETTINGS = {"retrain_every": 20, "retrain_hours": 0, "strategy": "default"}


@pytest.fixture
def codebook(project, client, cast):
    client.force_login(cast.manager)
    return load_sentences(project, 90, 30, random_sample=True)


def download(client, address):
    return records(b"".join(client.get(address).streaming_content))


def test_every_page_says_what_to_do_before_there_is_a_model(client, codebook):
    for page, words in (
        ("", "no model yet"),
        ("versions/", "Train now"),
        ("try/", "Train a model"),
        ("simulation/", "save you"),
    ):
        assert words in client.get(PAGES + page).text


def test_scores_come_from_the_sample_alone_and_agree_with_the_confusion(project, client, codebook):
    load(project, table([["id", "text", "labels"], ["s0", exported(project, "text")[0], "环境 > 法规"]]))
    train(project)
    assert "Tested on the random sample" in client.get(PAGES).text
    cells = download(client, PAGES + "?download=confusion")
    pairs = [(cell["answer"], cell["predicted"]) for cell in cells for _ in range(int(cell["units"]))]
    expected = precision_recall_fscore_support(*zip(*pairs, strict=True), labels=list(WORDS))
    scores = {row["label"]: row for row in download(client, PAGES + "?download=scores")}
    for name, values in zip(["precision", "recall", "f1", "support"], expected, strict=True):
        assert [float(scores[label][name]) for label in WORDS] == pytest.approx(values, abs=1e-4)
    assert (len(pairs), scores["供给"]["support"]) == (90, "59")


def test_the_matrix_opens_a_parent_and_shows_todays_names(project, client, cast, codebook):
    train(project)
    parent = Label.objects.get(name="供给")
    Label.objects.filter(name="资金").update(name="<b>经费</b>")
    editing.add_labels(codebook.dimensions.get(), cast.manager, [("需求",)])
    shown = [client.get(PAGES + query) for query in ("", f"?within={parent.pk}")]
    counts = [
        {line.name: [n for n, _ in line.cells] for line in page.context["matrix"].lines} for page in shown
    ]
    assert counts == [{"供给": [60, 0], "环境": [0, 30]}, {"人才": [30, 0], "<b>经费</b>": [0, 30]}]
    assert "<b>经费" not in shown[1].text
    assert client.get(PAGES + "?version=x").status_code == client.get(PAGES + "?version=9").status_code == 404


def test_a_model_that_has_learnt_all_there_is_says_that_random_labels_pay_more(project, client, cast):
    client.force_login(cast.manager)
    load_sentences(project, 120, 30, random_sample=True)
    train(project)
    page = client.get(PAGES)
    assert [point["labelled"] for point in page.context["curve"]] == [15, 30, 60, 120]
    assert "Random labels now pay more" in page.text


@pytest.mark.parametrize(
    ("gain", "from_sample", "said"),
    [
        ([0.08, 0.03, 0.13], True, "ranked"),
        ([0.08, 0.03, 0.13], False, "early"),
        ([0.04, -0.05, 0.13], True, "unclear"),
        ([0.0, -0.2, 0.2], True, "unclear"),
        ([0.005, 0.001, 0.009], True, "random"),
    ],
)
def test_advice(gain, from_sample, said):
    assert advice(gain, from_sample, 50) == said
    assert advice(gain, from_sample, 4) == (said if said in ("ranked", "early") else "sparse")


def test_a_part_of_the_corpus_is_learnt_from_and_all_of_it_predicted(project, client, codebook):
    client.post(PAGES + "part/?field1=region&value1=北&state=final")
    run_waiting_jobs()
    assert (live_version(codebook).trained_on, live_version(codebook).scores[0]["units"]) == (45, 90)
    assert all(exported(project, "predicted"))
    assert "Region: 北" in client.get(PAGES + "versions/").text
    refused = {"q=nowhere": "this has 0: Words: nowhere", "field1=regoin&value1=北": "No unit has a field"}
    for search, words in (refused | {f"label={Label.objects.first().pk}": "must see all labels"}).items():
        assert words in client.post(f"{PAGES}part/?{search}", follow=True).text
    assert "region" in Loop.objects.get().part
    client.post(PAGES + "part/")
    run_waiting_jobs()
    assert live_version(codebook).trained_on == 90


def test_another_strategy_takes_effect_without_a_retrain(project, client, cast, codebook):
    train(project)
    served = []
    for strategy, annotator in ("diverse", cast.ann), ("random", cast.bo):
        client.post(PAGES + "settings/", SETTINGS | {"strategy": strategy})
        run_waiting_jobs()
        served.append((lease := take_next(codebook, annotator)).why or lease.reason)
    assert served == [{"kind": "diverse"}, "sample"]
    assert codebook.versions.count() == 1


def test_only_an_administrator_names_the_encoder_and_a_folder_must_be_there(client, cast, codebook, tmp_path):
    tries = (cast.manager, "a/b", ""), (cast.admin, str(tmp_path), ""), (cast.admin, "a/b", "a/b")
    for user, given, stored in tries:
        client.force_login(user)
        client.post(PAGES + "settings/", SETTINGS | {"encoder": given})
        assert Loop.objects.get().encoder == stored


@pytest.mark.parametrize("padding", ["", " ".join(f"w{a}{b}" for a in "abcdefghij" for b in "abcdefghij")])
def test_a_tried_text_shows_the_words_that_drove_its_label(project, client, codebook, padding):
    train(project)
    client.post(PAGES + "try/", {"text": f"{padding}<i>加强处罚，推进工作"})
    assert "hx-trigger" in client.get(PAGES + "try/").text
    run_waiting_jobs()
    best = Trial.objects.get().result["dimensions"][0]["labels"][0]
    assert (best["name"], best["chosen"], best["for"][0][0]) == ("环境 > 法规", True, "处罚")
    page = client.get(PAGES + "try/").text
    assert "<mark>处罚</mark>" in page and "<i>" not in page


def test_a_simulation_plots_the_strategies_and_changes_nothing(project, client, codebook):
    before = exported(project)
    client.post(PAGES + "simulation/", {"budget": 500, "seeds": 2, "strategies": ["rare"]})
    run_waiting_jobs()
    page = client.get(PAGES + "simulation/").text
    assert "<svg" in page and "Rare labels" in page
    rows = download(client, PAGES + "simulation/?download")
    assert [(row["strategy"], row["labelled"]) for row in rows] == [
        (strategy, labelled)
        for strategy in ("default", "rare", "random")
        for labelled in ("20", "40", "60", "72")
    ]
    assert len({row["macro_f1"] for row in rows if row["labelled"] == "72"}) == 1
    assert exported(project) == before and not codebook.versions.exists()


def test_too_few_answers_for_a_simulation_are_named(project, client, cast):
    load_sentences(project, 20)
    client.force_login(cast.manager)
    client.post(PAGES + "simulation/", {"budget": 100, "seeds": 1})
    with pytest.raises(Refusal):
        run_waiting_jobs()
    assert "at least 50 units" in client.get(PAGES + "simulation/").text
    assert not Simulation.objects.exists()


@pytest.mark.parametrize(("labelled", "reason"), [(3, "sample"), (30, "ranking")])
def test_turning_retraining_off_withdraws_a_model_that_knows_next_to_nothing(
    project, client, cast, labelled, reason
):
    codebook = load_sentences(project, labelled, 10)
    train(project)
    client.force_login(cast.manager)
    client.post(PAGES + "settings/", SETTINGS | {"retrain_every": 0})
    assert take_next(codebook, cast.ann).reason == reason
    assert client.get(PAGES + "versions/").status_code == 200
