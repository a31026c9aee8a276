from types import SimpleNamespace

import numpy as np
import pytest
from django.utils import translation
from hypothesis import given, settings
from hypothesis import strategies as st

from analytics.data import definitions, provinces
from analytics.data.frame import Frame
from analytics.data.groupings import choices, without_gaps
from analytics.measures.groups import Groups
from annotation.corpus.segmenter.places import locate
from policyhub.core.errors import Refusal
from tests.analytics.asking import analysis, sizes
from tests.steps import load, table


def load_column(project, name, values):
    load(project, table([["text", "labels", name], *([f"t{n}", "A", each] for n, each in enumerate(values))]))


def test_a_column_of_years_stands_in_for_missing_dates(project):
    load(project, "text,labels,date,year\na,A,2020-01-02,1999\nb,A,,2021\nc,A,,soon")
    assert sizes(project, "year") == {"2020": 1, "2021": 1, None: 1}


def test_five_year_plans(project):
    load_column(project, "date", [1950, 1957, 1964, 1966, 2015, 2016, "2020-12-31", 2026, ""])
    expected = {"-1952": 1, "1953-1957": 1, "1963-1965": 1, "1966-1970": 1, "2011-2015": 1, "2016-2020": 2}
    assert sizes(project, "plan") == expected | {"2026-2030": 1, None: 1}
    [plans] = analysis(project, "shares", by="plan").groupings
    assert [plans.title_of(key) for key in ("1966-1970", "2011-2015")] == [
        "3rd (1966–1970)",
        "12th (2011–2015)",
    ]
    with translation.override("zh-hans"):
        assert [plans.title_of(key)[:3] for key in ("2016-2020", "2001-2005")] == ["十三五", "十五（"]


def test_a_province_is_one_group_however_it_is_spelled(project):
    places = [
        "河北",
        "河北省",
        "hebei province",
        "石家庄市",
        "Shaanxi",
        "Shanxi",
        "Ningxia Hui Autonomous Region",
    ]
    load_column(project, "region", [*places, "辽宁", "全国", "Kenya", ""])
    assert sizes(project, "province") == {
        **{"central-government": 1, "河北省": 4, "山西省": 1, "陕西省": 1, "宁夏回族自治区": 1, "辽宁省": 1},
        **{"Kenya": 1, None: 1},
    }
    expected = {
        "central-government": 1,
        "east": 4,
        "central": 1,
        "west": 2,
        "north-east": 1,
        "elsewhere": 1,
        None: 1,
    }
    assert list(sizes(project, "economic-region").items()) == list(expected.items())
    assert len(sizes(project, "region")) == 11


def test_every_province_has_its_official_name_and_a_region():
    assert all(locate([], region=name).province == name for name in provinces.ENGLISH)
    regions = list(map(provinces.economic_region, provinces.ENGLISH.values()))
    assert [regions.count(name) for name in ("east", "central", "west", "north-east")] == [10, 6, 12, 3]


def test_a_tables_own_columns_keep_their_values(project):
    load(project, "text,labels,Province,plan,issuer\na,A,Hebei,pilot,X|Y\nb,A,河北,pilot,X")
    assert (sizes(project, "province"), sizes(project, "plan")) == ({"Hebei": 2}, {"pilot": 2})
    assert (sizes(project, "issuer"), sizes(project, "field:issuer")) == (
        {"X": 2, "Y": 1},
        {"X": 1, "X|Y": 1},
    )


def test_own_periods_keep_their_order_and_lose_no_unit(project):
    load_column(project, "date", [2001, "2009-03-01", "2015-12-31", 2020, "2020-03", ""])
    project.groupings.create(
        name="Stages", kind="periods", lines="起步：–2008\n改革: 2009-2015\n疫情: 2020-01 至 2020-06"
    )
    assert list(sizes(project, "stages").items()) == [
        ("起步", 1),
        ("改革", 2),
        ("疫情", 1),
        ("(others)", 1),
        (None, 1),
    ]


@pytest.mark.parametrize(
    "written",
    [
        "2016-2020",
        "2016–2020",
        "2016 - 2020",
        "2016年至2020年",
        "2016~2020",
        "2016 to 2020",
        "2016-01-01-2020-12-31",
        "2016/1—2020/12",
        "２０１６－２０２０",
    ],
)
def test_a_period_as_people_type_it(written):
    assert definitions.period(written) == ("2016-01-01", "2020-12-31")


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("a: 2020\n\nb: soon", "Line 3: “soon” is no period"),
        ("a: 2020-2010", "ends before"),
        ("a: 2020\nA: 2021", "is taken"),
        (" \n", "between 1 and 50"),
    ],
)
def test_a_faulty_line_is_named(lines, cause):
    with pytest.raises(Refusal, match=cause):
        definitions.check("periods", "", lines)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*'-–:：\n|、 年至今"a/', "2019", "2020", "03", "31"]), max_size=8).map("".join)
)
def test_any_line_is_a_period_in_order_or_is_refused(lines):
    try:
        periods = definitions.read_lines(lines, definitions.period)
    except Refusal as refusal:
        assert str(refusal).startswith(("Line", "Write"))
    else:
        assert all(name and start <= end for name, (start, end) in periods.items())


def test_own_groups_take_any_spelling_and_may_overlap(project):
    load_column(project, "region", ["北京市", "河北", "Shanghai", "四川", ""])
    project.groupings.create(
        name="圈", kind="groups", field="province", lines="京津冀：北京、天津 河北省\nCities: Beijing, 上海"
    )
    assert sizes(project, "圈") == {"京津冀": 2, "Cities": 2, "(others)": 1, None: 1}


@pytest.mark.parametrize("field", ["", "title"])
def test_topics_are_keyword_rules(project, field):
    texts = ["养老服务", "老年体育", "体育彩票", "SPORT for all", "其他"]
    load(project, table([["text", "labels", "title"], *([each, "A", each] for each in texts)]))
    project.groupings.create(
        name="t", kind="topics", field=field, lines="养老: 养老、老年\n体育: 体育|sport -彩票"
    )
    assert sizes(project, "t") == {"养老": 2, "体育": 2, "(others)": 2}


@pytest.mark.parametrize("seed", range(5))
def test_crossed_groups_are_the_intersections(seed):
    chance = np.random.default_rng(seed)
    names = [
        [chance.choice(list("abcd"), chance.integers(1, 3)).tolist() for _ in range(6)] for _ in range(2)
    ]
    one, other = (Groups.of(chance.integers(0, 6, 40), each) for each in names)
    crossed = one.crossed(other)
    expected = {
        a + b: np.flatnonzero(one.holding(a) & other.holding(b)).tolist()
        for a in one.keys
        for b in other.keys
    }
    assert {key: crossed.rows(n).tolist() for n, key in enumerate(crossed.keys)} == {
        k: v for k, v in expected.items() if v
    }


@pytest.mark.parametrize("place", ["广州市", "武汉", "吉林市"])
def test_a_city_does_not_stand_for_its_province_in_a_group(place):
    definitions.check("groups", "province", "a: 吉林, 北京市, 广西, 内蒙古, 新疆自治区, Tibet, 中央")
    with pytest.raises(Refusal, match="is no province"):
        definitions.check("groups", "province", f"a: {place}")


def test_a_group_is_found_by_any_of_its_names(project):
    load_column(project, "region", ["湖北省", ""])
    [places] = analysis(project, "shares", by="province").groupings
    assert [places.key_named(name) for name in ("hubei", "湖北", "No region")] == ["湖北省", "湖北省", ""]
    with pytest.raises(Refusal, match="no group “武汉”"):
        places.key_named("武汉")


def test_an_axis_keeps_the_plans_in_which_nothing_was_issued():
    plans = SimpleNamespace(name="plan")
    assert without_gaps(plans, ["1986-1990", "1996-2000"]) == ["1986-1990", "1991-1995", "1996-2000"]
    assert without_gaps(SimpleNamespace(name="month"), ["2020-01", "2020-03"]) == []


@pytest.mark.parametrize(("count", "is_offered"), [(30, True), (150, False)])
def test_a_field_that_names_each_of_many_documents_is_not_offered(project, count, is_offered):
    load(project, table([["text", "url", "kind"], *([f"t{n}", f"u{n}", n % 3] for n in range(count))]))
    offered = choices(Frame(project, None))
    assert "kind" in offered and ("url" in offered) == is_offered
