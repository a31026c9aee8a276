import csv
import io
import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.codebooks import editing
from annotation.coding.models import Item, Reason, Round
from tests.annotation.agreement.coders import give, label_of, load_ratings, tree_of
from tests.steps import load, plain_units, write_codebook

PAGE = "/projects/health/agreement/"


def answers(units, coders=("甲", "<b>乙</b>"), prefix="u"):
    """They always agree on 资金, and differ on the other two labels in one unit of four."""
    labels = [["资金", "资金"], ["=人才", "=人才"], ["资金|规划", "资金|规划"], ["=人才", "规划"]]
    return [
        [f"{prefix}{unit}", coder, labels[unit % 4][side % 2]]
        for unit in range(units)
        for side, coder in enumerate(coders)
    ]


@pytest.fixture
def reviewer(client, cast):
    client.force_login(cast.reviewer)
    return client


def test_it_names_the_labels_in_doubt_and_leads_to_their_units(project, reviewer):
    codebook = load_ratings(project, answers(40))
    page = reviewer.get(PAGE).text
    doubts = "".join(re.findall(r'<p class="doubts">.*?</p>', page))
    assert ("规划" in doubts, "资金" in doubts, "<b>乙" in page) == (True, False, False)
    assert "2 coders independently coded 40 units" in page
    confused = unescape(re.search(r'href="([^"]*against=\d+)"', page)[1])
    for address in confused, f"{PAGE}labels/{label_of(codebook, '规划').pk}/":
        listed = re.findall(r'href="/projects/health/units/(\d+)/"', reviewer.get(address).text)
        assert listed == [str(item.pk) for item in Item.objects.order_by("unit")[3::4]]


def test_the_download_has_every_table_and_no_formula(project, reviewer):
    load_ratings(project, answers(40))
    content = b"".join(reviewer.get(PAGE, {"download": 1}).streaming_content).decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(content)))
    assert {row["table"] for row in rows} == {
        "headline",
        "levels",
        "labels",
        "pairs",
        "over_time",
        "confusions",
    }
    assert {row["name"] for row in rows if row["table"] == "labels"} == {"资金", "规划", "'=人才"}
    assert (rows[0]["percent_agreement"], rows[0]["verdict"]) == ("0.75", "uncertain")


def test_with_no_codebook_or_no_overlap_it_says_what_to_do(project, cast, reviewer):
    assert "the project has none yet" in reviewer.get(PAGE).text
    load_ratings(project, [["1", "a", "A"], ["2", "b", "B"]])
    page = reviewer.get(PAGE).text
    assert ("hold a calibration round" in page, "/rounds/" in page.partition("<main")[2]) == (True, False)
    reviewer.force_login(cast.manager)
    assert "/rounds/" in reviewer.get(PAGE).text.partition("<main")[2]


def test_all_dimensions_are_in_view_and_a_round_narrows_them(project, cast, reviewer):
    load(project, plain_units(3))
    codebook = write_codebook(project, cast.manager)
    editing.add_dimension(codebook, cast.manager, "actor", [("State",), ("Firm",)])
    Round.objects.create(codebook=codebook, number=2, kind=Reason.CALIBRATION, author=cast.manager)
    for user in cast.ann, cast.bo:
        give(codebook, user, 0, "A")
        give(codebook, user, 1, "Firm", dimension=1, round=2)

    def units(**query):
        return [row["units"] for _tree, row in reviewer.get(PAGE, query).context["headlines"]]

    assert (units(), units(round=2, dimension=tree_of(codebook, 1).key)) == ([1, 1], [0, 1])


def test_ids_of_other_projects_are_not_found_and_annotators_are_kept_out(project, cast, reviewer):
    own = label_of(load_ratings(project, answers(4)), "资金").pk
    foreign = label_of(load_ratings(cast.other, answers(4)), "资金")
    queries = [f"?dimension={foreign.dimension_id}", "?round=2", "?round=x", f"labels/{foreign.pk}/"]
    for address in *queries, f"labels/{own}/?against={foreign.pk}":
        assert reviewer.get(PAGE + address).status_code == 404
    assert "No two first answers differ" in reviewer.get(f"{PAGE}labels/{own}/?against=none").text
    reviewer.force_login(cast.ann)
    assert {reviewer.get(PAGE + address).status_code for address in ("", f"labels/{own}/")} == {403}


def test_queries_do_not_grow_with_units_or_coders(project, reviewer):
    def queries(rows):
        label = label_of(load_ratings(project, rows), "规划")
        with CaptureQueriesContext(connection) as captured:
            reviewer.get(PAGE)
            reviewer.get(f"{PAGE}labels/{label.pk}/")
        return len(captured)

    assert queries(answers(4)) == queries(answers(60, "abcdefghi", "more"))
    assert len(reviewer.get(PAGE, {"coder": "a"}).context["page"]) == 8
