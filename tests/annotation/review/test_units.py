import pytest

from annotation.coding.models import Decision, Item
from tests.steps import choice, codebook_of, exported, load, plain_units


@pytest.fixture
def disputed(client, project, cast):
    load(project, plain_units(2))
    load(project, "id,coder,labels\nu0,甲,A\nu0,乙,B")
    client.force_login(cast.reviewer)
    return f"/projects/health/units/{Item.objects.get(state='disputed').pk}/"


def test_the_list_filters_by_state(client, disputed):
    page = client.get("/projects/health/units/?state=disputed").text
    assert disputed in page
    assert "text u0" in page and "text u1" not in page


def test_a_reviewer_sees_each_answer_and_settles_the_dispute(client, project, disputed):
    page = client.get(disputed).text
    assert "甲" in page and "乙" in page
    client.post(disputed, {"revision": 1, **choice(codebook_of(project), "B")})
    assert exported(project, "labels") == ["B", ""]


def test_a_decision_against_the_rules_is_shown_its_error(client, project, disputed):
    page = client.post(disputed, {"revision": 1, **choice(codebook_of(project), "A", "B")})
    assert "takes one label" in page.text
    assert not Decision.objects.exists()
