import datetime
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.corpus.dates import AmbiguousDate, read_date


@pytest.mark.parametrize(
    ("written", "iso"),
    [
        ("2024", "2024"),
        ("2024年", "2024"),
        ("2024.0", "2024"),
        ("2024年3月", "2024-03"),
        ("202403", "2024-03"),
        ("3/2024", "2024-03"),
        ("Sept. 2024", "2024-09"),
        ("2024 年 1 月 5 日", "2024-01-05"),
        ("二〇二四年十二月二十一日", "2024-12-21"),
        ("二○一○年十月十日", "2010-10-10"),
        ("２０２４－０１－３１", "2024-01-31"),
        ("2024-01-31T23:30:00+08:00", "2024-01-31"),
        ("2024/1/31 0:00", "2024-01-31"),
        ("Wednesday, January 31st, 2024", "2024-01-31"),
        ("45322", "2024-01-31"),
        ("N/A", ""),
    ],
)
def test_spellings(written, iso):
    assert read_date(written) == iso


@pytest.mark.parametrize(
    "written", ["2023-02-29", "2024-13", "soon", "1/2/24", "2019-2021", "0000", "20211", "31/31/2024"]
)
def test_what_is_no_date_is_refused(written):
    with pytest.raises(ValueError):
        read_date(written)


def test_day_and_month_are_not_guessed():
    with pytest.raises(AmbiguousDate):
        read_date("01/02/2024")
    assert read_date("01/02/2024", "day-first") == "2024-02-01"
    assert read_date("01/02/2024", "month-first") == "2024-01-02"


@settings(derandomize=True, deadline=None)
@given(
    st.dates(datetime.date(1900, 1, 1), datetime.date(2100, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]),
)
def test_a_date_comes_back_from_each_spelling(date, pattern):
    assert read_date(date.strftime(pattern), "day-first") == date.isoformat()


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("0123456789-/.: 年月日十二may٣²", max_size=14))
def test_any_text_gives_a_real_date_or_a_value_error(written):
    iso = ""
    with suppress(ValueError):
        iso = read_date(written)
    assert not iso or datetime.date.fromisoformat((iso + "-01-01")[:10])
