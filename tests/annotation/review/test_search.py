"""The list, its export and the queue agree on a search. CI runs these on PostgreSQL too."""

import csv
import io
from urllib.parse import urlencode

import pytest

from annotation.codebooks.models import Label
from annotation.coding.models import Answer
from tests.steps import answer_next, codebook_of, load, plain_units, table, write_codebook

ROWS = [
    ["id", "text", "headings", "labels", "date", "region", "2020"],
    ["a", "发展养\n老服务，补贴５０％", "", "供给 > 资金", "2016-05-01", "江苏省", "x"],
    ["b", "培养护理人才", "二、养老", "供给 > 人才|需求", "2020", "江苏", ""],
    ["c", "Fund the ÉCOLE of Care_Work", "", "(none)", "2021-07", "", "y"],
    ["d", "care for 500 schools", "", "", "", "Île", ""],
]


@pytest.fixture
def found(client, project, cast):
    load(project, table(ROWS))
    load(cast.other, table(ROWS))
    client.force_login(cast.manager)

    def search(**query):
        listed = [row[0].key for row in client.get("/projects/health/units/", query).context_data["rows"]]
        reply = client.get("/projects/health/export/", {**query, "download": ""})
        written = b"".join(reply.streaming_content).decode("utf-8-sig") if reply.streaming else ""
        assert [row["id"] for row in csv.DictReader(io.StringIO(written))] == listed
        return "".join(listed)

    return search


@pytest.mark.parametrize(
    ("query", "keys"),
    [
        ({"q": "养老"}, "ab"),
        ({"q": "养老 人才"}, "b"),
        ({"q": "养老　-人才"}, "a"),
        ({"q": "补贴 | école"}, "ac"),
        ({"q": "50%"}, "a"),
        ({"q": "care_"}, "c"),
        ({"q": "“CARE for”"}, "d"),
        ({"q": "'; --\\"}, ""),
        ({"first": "2020-06"}, "bc"),
        ({"last": "2020年"}, "ab"),
        ({"first": "2021-07-15", "last": "2021-07-20"}, "c"),
        ({"field1": "region", "value1": "江苏"}, "ab"),
        ({"field1": "region", "value1": '"江苏"'}, "b"),
        ({"field1": "region"}, "c"),
        ({"field1": "2020", "value1": "Y", "field2": "date", "value2": "2021"}, "c"),
        ({"field1": "document__project__name", "value1": "health"}, ""),
        ({"state": "open"}, "d"),
        ({"state": "final", "q": "care"}, "c"),
    ],
    ids=lambda value: str(value),
)
def test_words_dates_fields_and_states(found, query, keys):
    assert found(**query) == keys


def test_an_issuer_in_quotes_is_found_among_joint_ones(found, project):
    load(
        project, table([["id", "text", "issuer"], ["e", "x", "中共中央|国务院"], ["f", "y", "国务院办公厅"]])
    )
    assert found(field1="issuer", value1="“国务院”") == "e"


def test_a_label_finds_the_labels_under_it(found, project):
    labels = {label.name: label for label in Label.objects.filter(dimension__codebook__project=project)}
    assert [found(label=labels[name].pk) for name in ("供给", "资金", "需求")] == ["ab", "a", "b"]
    assert found(label=f"none:{labels['供给'].dimension_id}") == "c"


@pytest.mark.parametrize("query", [{"first": "soon"}, {"label": "0"}, {"q": "a\0"}, {"value1": "x"}])
def test_a_search_that_cannot_be_read_says_so_and_exports_nothing(client, found, query):
    assert 'role="alert"' in client.get("/projects/health/units/", query).text
    assert client.get("/projects/health/export/", {**query, "download": ""}).status_code == 302


def test_words_are_marked_and_documents_are_found_by_them(client, found):
    assert "<mark>养\n老</mark>" in client.get("/projects/health/units/?q=养老").text
    rows = client.get("/projects/health/documents/?q=养老 -人才").context_data["rows"]
    assert [document.number for document, *_rest in rows] == [1]


def test_a_result_is_served_first_but_the_random_sample_keeps_its_turn(client, project, cast):
    load(project, plain_units(300))
    load(project, plain_units(6, "养老"))
    write_codebook(project, cast.manager)
    client.force_login(cast.manager)
    address = f"/projects/health/units/send/?{urlencode({'q': '养老'})}"
    assert "first in the queue: 6." in client.post(address, follow=True).text
    served = [answer_next(codebook_of(project), cast.ann, "A") for _turn in range(5)]
    assert [lease.item.unit.key for lease in served[:4]] == ["养老0", "养老1", "养老2", "养老3"]
    assert list(Answer.objects.order_by("pk").values_list("reason", flat=True)) == ["search"] * 4 + ["sample"]
    client.post(address, {"take_back": ""})
    assert answer_next(codebook_of(project), cast.ann, "A").reason == "sample"
