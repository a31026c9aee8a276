"""English acts, as legislatures print them. The documents are invented."""

import pytest

from tests.annotation.corpus.segmenter.reading import facts, paths, units

ACT = """Peat Act 2020
PART 1
BOGS
Protection
1 Duty to protect
(1) The Minister must protect every bog.
(2) The duty is subject to section 2(1).
Payments to owners
2 Grants
(1) The Minister may pay grants.
PART 2
FENS
3 Drains
(1) No one may drain a fen.
SCHEDULES
SCHEDULE 1
Section 2
THE FUND
1 (1) The Fund has a chair.
(2) The chair serves for a year.
2 The Fund reports to the Minister every year."""


def test_cross_headings_group_sections_within_their_part():
    assert [path[:-1] for path in paths(ACT)[:4]] == [
        ("PART 1 BOGS", "Protection", "1 Duty to protect"),
        ("PART 1 BOGS", "Protection", "1 Duty to protect"),
        ("PART 1 BOGS", "Payments to owners", "2 Grants"),
        ("PART 2 FENS", "3 Drains"),
    ]


def test_a_citation_that_ends_a_sentence_stays_whole():
    assert units(ACT)[1][-1] == "The duty is subject to section 2(1)."


def test_a_schedule_is_not_headed_by_the_section_that_it_cites():
    schedule = "SCHEDULE 1 Section 2 THE FUND"
    assert units(ACT)[3][-1] == "No one may drain a fen."
    assert paths(ACT)[4:] == [(schedule, "1", "(1)"), (schedule, "1", "(2)"), (schedule, "2")]


def test_the_name_of_a_part_is_no_cross_heading():
    text = "Peat Act\nPART 1\nBogs and fens\nSection 1 Duty\nKeep them wet.\nSection 2 Grants\nPay for it."
    assert paths(text)[0] == ("PART 1 Bogs and fens", "Section 1 Duty")


def test_sections_with_five_digits():
    text = "Peat Act\nTITLE I—BOGS\nSEC. 10101. DUTY.\nKeep them wet.\nSEC. 10102. GRANTS.\nPay for it."
    assert paths(text) == [("TITLE I—BOGS", "SEC. 10101. DUTY."), ("TITLE I—BOGS", "SEC. 10102. GRANTS.")]


def test_a_short_title_may_wrap_and_the_legislative_history_is_no_unit():
    text = (
        "An Act\nSECTION 1. SHORT TITLE.\nThis Act may be cited as the ``Peat\nBogs Act of\n2020''.\n"
        "Approved May 4, 2020.\nLEGISLATIVE HISTORY--S. 9:\nApr. 1, considered and passed Senate."
    )
    assert facts(text).title == "Peat Bogs Act of 2020"
    assert paths(text) == [("SECTION 1. SHORT TITLE.",)]


@pytest.mark.parametrize(
    "header",
    [
        "Federal Register / Vol. 80, No. 1 / Friday, January 2, 2015 / Presidential Documents",
        "[110th Congress Public Law 9]\n[From the U.S. Government Printing Office]",
    ],
)
def test_a_gazette_header_is_no_title(header):
    assert facts(f"{header}\nProtecting Bogs\nBogs shall be kept wet.").title == "Protecting Bogs"
