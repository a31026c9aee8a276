import html
import random
import re
import struct

import pytest
from lxml import etree
from lxml.html import fromstring

from analytics.analyses import ANALYSES
from analytics.charts import bars
from analytics.charts.look import Look
from annotation.codebooks.models import Label
from annotation.codebooks.scheme import cached_scheme
from annotation.coding import queue, sample
from annotation.coding.models import Item
from tests.analytics.asking import label_id, shares
from tests.steps import answer_next, choice, codebook_of, load, records, sample_counts, table, train

REPORT = "/projects/health/report/"
ODD = "<img src=x>'\"\x01{}%s"
PAGES = [
    "",
    "?by=",
    "?by=plan&then=issuer&measure=mentions",
    "?by=region&measure=documents&one=河北&other=(missing)",
    "crosstab/",
    "crosstab/?percent=column",
    "heat/?value=heat",
    "network/",
    "priorities/?by=year",
    "corpus/",
]


@pytest.fixture
def reader(client, cast):
    client.force_login(cast.reviewer)
    return client


def fill(project, labelled):
    chance = random.Random(0)
    listed = [
        [
            f"第{n}条",
            "|".join(chance.sample(["S > fund", "S > talent", ODD], chance.randint(1, 2))) * (n < labelled),
            chance.choice(["x", "y"]) * (n < labelled),
            *(
                f"d{n // 3}",
                [2020, 2021, ""][n // 3 % 3],
                ["河北", "", ODD][n // 9 % 3],
                ["甲|乙", "甲", ODD][n // 27 % 3],
            ),
        ]
        for n in range(120)
    ]
    header = ["text", "labels", "labels:goal", "document", "date", "region", "issuer"]
    load(project, table([header, *listed]), random_sample=True)


def links(page):
    return [
        (html.unescape(url), text)
        for url, text in re.findall(r'<td[^>]*><a href="([^"]*/report/units/[^"]*)">([^<]*)', page)
    ]


def content(response):
    return b"".join(response.streaming_content)


@pytest.mark.parametrize("labelled", [120, 70, 8])
def test_every_view_draws_keeps_names_as_text_and_downloads(project, reader, labelled):
    fill(project, labelled)
    train(project)
    for address in PAGES:
        page = reader.get(REPORT + address).text
        assert "<svg" in page and links(page) and "<img src=x" not in page, address
        asked = f"{REPORT}{address}{'&' if '?' in address else '?'}download="
        assert etree.fromstring(content(reader.get(asked + "svg"))).tag.endswith("svg")
        assert records(content(reader.get(asked + "csv")))


@pytest.mark.parametrize(
    "address", ["?by=year&then=region&q=1", "crosstab/", "network/", "heat/?value=count", "corpus/"]
)
def test_a_count_opens_as_many_units_or_documents(project, reader, address):
    fill(project, 120)
    counts = [
        (url, found[0])
        for url, text in links(reader.get(REPORT + address).text)
        if (found := re.match(r"\d+(?![\d.])", text))
    ]
    assert len(counts) > 5
    for url, count in counts:
        assert f"All {count}<" in reader.get(url).text, url


def test_a_share_opens_its_final_and_predicted_units(project, reader):
    fill(project, 70)
    train(project)
    page = reader.get(f"{REPORT}units/?label={label_id(project, 'S')}").text
    total, final, predicted = (
        int(re.search(rf">{name} (\d+)<", page)[1]) for name in ("All", "With a final answer", "Predicted")
    )
    assert total == final + predicted and 0 < final < 70 and predicted


def test_a_png_has_300_dpi_and_greyscale_has_no_colour(project, reader):
    fill(project, 70)
    picture = content(reader.get(REPORT + "?download=png"))
    assert struct.unpack(">II", picture.partition(b"pHYs")[2][:8]) == (11811, 11811)  # dots in a metre
    for address in "?", "heat/?", "network/?", "priorities/?":
        drawn = content(reader.get(f"{REPORT}{address}download=svg&grey=1")).decode()
        colours = [*re.findall(r'"#(..)(..)(..)"', drawn), *re.findall(r"rgb\((\d+), (\d+), (\d+)\)", drawn)]
        assert colours and all(len(set(each)) == 1 for each in colours)


def test_a_chart_downloads_in_either_language(project, reader):
    load(project, "text,labels,region\na,资金投入,河北\nb,人才支持,北京")
    Label.objects.filter(name="资金投入").update(second_name="Fund support")
    cached_scheme.cache_clear()
    english, chinese = (
        content(reader.get(f"{REPORT}?by=province&download=svg&language={code}")).decode()
        for code in ("en", "zh-hans")
    )
    assert all(word in english for word in ("Fund support", "Hebei", "人才支持", "Share of units"))
    assert all(word in chinese for word in ("资金投入", "河北省", "单元占比"))


def test_years_with_few_units_are_in_the_table_but_not_the_chart(project, reader):
    load(
        project,
        "text,labels,date\nold,A,1950\nundated,A,\n" + "".join(f"t{n},A,{2020 + n % 2}\n" for n in range(20)),
    )
    chart, tables = reader.get(REPORT).text.partition("<figure")[2].split("</figure>")
    assert (">1950<" in chart, ">2021<" in chart, ">1950<" in tables, ">No date<" in tables) == (
        False,
        True,
        True,
        True,
    )


@pytest.mark.parametrize("name", ANALYSES)
@pytest.mark.parametrize(
    "asked",
    ["dimension=x", "first=soon", "of=nothing&is=1", "q=%00", "q=nowhere", "by=%00&leave=-1&run=99&top=0"],
)
def test_a_faulty_address_gets_a_message(project, reader, name, asked):
    load(project, "text,labels,labels:goal\na,A,x")
    response = reader.get(f"{REPORT}{'' if name == 'shares' else f'{name}/'}?{asked}")
    is_taken = name != "corpus" or not asked.startswith(("dimension", "by"))
    assert (response.status_code, bool(re.search("notice error|card empty", response.text))) == (
        200,
        is_taken,
    )


def test_a_formula_in_a_name_stays_text_in_a_download(project, reader):
    load(project, "text,labels,source\na,=1+1,@x")
    [row] = records(content(reader.get(REPORT + "?by=source&download=csv")))
    assert (row["group"], row["label"]) == ("'@x", "'=1+1")


def test_a_grouping_is_saved_checked_and_deleted(project, reader):
    load(project, "text,labels,region\na,A,河北\nb,A,北京")
    address, fields = REPORT + "groupings/?kind=groups", {"name": "圈", "field": "province"}
    assert "Line 1" in reader.post(address, fields | {"lines": ": 河北"}).text
    page = reader.post(address, fields | {"lines": "京津冀: 北京, 何北"}, follow=True).text
    assert "No unit falls under: 何北." in page and ">京津冀<" in page
    assert "is taken" in reader.post(address, fields | {"lines": "a: b"}).text
    reader.post(f"{REPORT}groupings/{project.groupings.get().pk}/", {"delete": ""})
    assert not project.groupings.exists()


@pytest.fixture
def uneven(project, client, cast):
    """A sample of 60 in 1,100 units, with few from the 100 of the west; and a ranking."""
    random.seed(3)
    listed = ([f"t{n}", "AB"[n % 2] * (n < 60), "west" if n % 11 == 0 else "east"] for n in range(1100))
    load(project, table([["text", "labels", "side"], *listed]), random_sample=True)
    codebook = codebook_of(project)
    ranked = Item.objects.filter(vacancies__gt=0).values_list("pk", flat=True)
    queue.publish_ranking(codebook, [queue.Ranked(pk, choice(codebook, "A")) for pk in ranked])
    client.force_login(cast.manager)
    return codebook


def test_the_button_queues_what_a_thin_group_needs_and_then_it_has_an_interval(project, client, cast, uneven):
    assert shares(project, "low", "more_needed", by="side")["west", "A"] == (None, 24)
    assert "would mend 1 of them: 24." in client.get(REPORT + "?by=side").text
    for _twice in range(2):
        client.post(REPORT + "top-up/?by=side", {"analysis": "shares"})
    assert sample.topping_up(uneven).count() == 24
    assert sample_counts(uneven) == (60, 0, 0)
    served = []
    while sample.topping_up(uneven).exists():
        served.append(answer_next(uneven, cast.ann, "A"))
    assert {(lease.reason, lease.suggested) for lease in served} == {("sample", None)} and len(served) <= 30
    basis, sampled = shares(project, "basis", "sampled", by="side")["west", "A"]
    assert (basis, sampled) == ("corrected", 30)
    # The west's extra units, which all carry A, weigh no more than the west does.
    weights = sample.weights(uneven)
    of_b = Item.objects.filter(finals__labels=[label_id(project, "B")]).values_list("unit", flat=True)
    expected = 1 - sum(weights[pk] for pk in of_b) / sum(weights.values())
    assert shares(project)[None, "A"] == pytest.approx(expected)
    assert expected < 1 - len(of_b) / len(weights)
    assert answer_next(uneven, cast.ann, "A") and not sample.topping_up(uneven)


def test_a_top_up_that_is_taken_back_keeps_what_was_answered(project, client, cast, uneven):
    client.post(REPORT + "top-up/?of=side&is=west", {"analysis": "shares", "count": 40})
    assert sample.topping_up(uneven).count() == 40
    for _ in range(4):
        answer_next(uneven, cast.ann, "A")
    client.post(REPORT + "top-up/", {"take_back": ""})
    assert (sample.topping_up(uneven).count(), sample_counts(uneven)) == (0, (64, 0, 0))


def test_a_later_top_up_and_a_later_import_leave_an_earlier_ones_sample_whole(project, client, cast, uneven):
    client.post(REPORT + "top-up/?of=side&is=west", {"analysis": "shares", "count": 4})
    for _ in range(4):
        answer_next(uneven, cast.ann, "A")
    before = sample.weights(uneven)
    client.post(REPORT + "top-up/", {"analysis": "shares", "count": 50})
    load(project, "text\n" + "\n".join(f"later {n}" for n in range(300)))
    assert len(before) == 64 and sample.weights(uneven).keys() == before.keys()


@pytest.mark.parametrize("largest", [1, 2, 3, 5, 7])
def test_an_axis_of_small_counts_has_each_whole_number_once(largest):
    for drawing in (
        bars.columns({"a": largest}, "n", Look(False)),
        bars.counts(["a"], [largest], "n", Look(False)),
    ):
        picture = fromstring(drawing.file("svg"))
        ticks = picture.xpath("//g[contains(@class, 'role-axis-label')]/text/text()")
        numbers = [each for each in ticks if each.isdecimal()]
        assert len(numbers) == len(set(numbers)) > 1
