import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.codebooks.paths import format_cell, format_path, parse_cell, parse_outline
from policyhub.core.errors import Refusal

names = (
    st.text("ab供|｜>＞\\ ;", min_size=1, max_size=6).map(lambda name: " ".join(name.split())).filter(bool)
)


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.lists(st.lists(names, min_size=1, max_size=3).map(tuple), max_size=3))
def test_labels_come_back_even_when_names_hold_separators(paths):
    assert parse_cell(format_cell(map(format_path, paths))) == paths


@pytest.mark.parametrize(
    ("cell", "paths"),
    [
        ("", None),
        (" | ", None),
        ("(None)", []),
        ("A > b | C", [("A", "b"), ("C",)]),
        ("供给型>资金投入｜其他", [("供给型", "资金投入"), ("其他",)]),
        ("age>65", [("age>65",)]),
        ("A|\nB", [("A",), ("B",)]),
    ],
)
def test_cells(cell, paths):
    assert parse_cell(cell) == paths


@pytest.mark.parametrize("cell", ["A > ", "(none)|A", "A\nB", " > ".join("abcdefghi"), "x" * 301])
def test_bad_cells_are_refused(cell):
    with pytest.raises(Refusal):
        parse_cell(cell)


def test_an_outline_nests_by_indent_or_by_path():
    outline = "Supply\n  Funds\n\t\tGrants\n  Talent\n\nDemand > Subsidy\n"
    assert parse_outline(outline) == [
        ("Supply",),
        ("Supply", "Funds"),
        ("Supply", "Funds", "Grants"),
        ("Supply", "Talent"),
        ("Demand", "Subsidy"),
    ]
