"""Likely mistakes, from the model to the reviewer's decision."""

import json
from urllib.parse import urlsplit

import pytest

from annotation.coding.models import Item
from annotation.review import doubts
from tests.modeling.made_up import load_sentences
from tests.steps import choice, exported, load, table, train

WRONG = {"s0": "环境 > 法规", "s1": "供给 > 资金"}


@pytest.fixture
def codebook(project):
    codebook = load_sentences(project, 90, 10)
    for item in Item.objects.all():  # no labelled unit falls into the random sample
        Item.objects.filter(pk=item.pk).update(random_key=0.1 if item.vacancies else 0.5 + item.pk / 1e9)
    texts = {row["id"]: row["text"] for row in exported(project)}
    load(
        project,
        table([["id", "text", "labels"], *([key, texts[key], label] for key, label in WRONG.items())]),
    )
    train(project)
    return codebook


def listed(codebook):
    return [doubt.final.item.unit.key for doubt in doubts.waiting(codebook)]


def test_the_wrong_answers_are_listed_and_no_others(codebook):
    assert sorted(listed(codebook)) == ["s0", "s1"]


def test_the_random_sample_is_never_disputed_even_if_it_grew_since(project, codebook):
    Item.objects.filter(unit__key="s0").update(random_key=0.01)
    assert listed(codebook) == ["s1"]
    train(project)
    assert listed(codebook) == ["s1"]


def test_a_reviewer_skips_confirms_and_corrects_them_and_none_comes_back(project, codebook, client, cast):
    client.force_login(cast.reviewer)
    first, second = listed(codebook)
    assert "Likely mistakes 2" in client.get("/projects/health/").text
    page = client.get("/projects/health/review/", follow=True)
    assert page.context["item"].unit.key == first and "A likely mistake" in page.text
    [compared] = page.context["comparisons"]
    assert {row.node.full_name for row in compared.rows} > {WRONG[first]}

    page = client.get(page.context["next_page"], follow=True)
    for key, label in (second, WRONG[second]), (first, "供给 > 人才" if first == "s1" else "供给 > 资金"):
        assert page.context["item"].unit.key == key
        fields = {"labels": json.dumps(choice(codebook, label)), "revision": codebook.revision}
        address = urlsplit(page.redirect_chain[-1][0])
        page = client.post(
            f"{address.path}?{address.query}", fields | {"seen_at": page.context["seen_at"]}, follow=True
        )
    assert "Nothing to settle" in page.text
    train(project)
    assert listed(codebook) == []
