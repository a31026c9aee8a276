import datetime
import gzip
import io
import json
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.corpus.text import clean
from annotation.exchange import lines
from annotation.exchange.options import Options
from annotation.exchange.reading import Reading
from policyhub.core.downloads import guard
from policyhub.core.errors import Refusal
from tests.steps import table

ROWS = [
    ["id", "text", "labels", "date"],
    ["007", '设立专项资金，支持"研发"; 培养人才', "供给型 > 资金投入|其他", "2024-01-31"],
    ["1.10", "Buy, then\nlease", "", "2023"],
]
CLEAN = table(ROWS)


def read(content, name="t.csv", **options):
    reading = Reading(name)
    reading.read(content if isinstance(content, bytes) else content.encode(), Options(**options))
    if reading.problem:
        raise Refusal(f"{name}: {reading.problem}")
    return [(row.key, row.text, row.labels, row.fields) for row in reading.rows]


def workbook(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def separated(separator):
    quoted = (separator.join('"' + cell.replace('"', '""') + '"' for cell in row) for row in ROWS)
    return "\n".join(quoted)


JSON_LINES = "\n".join(json.dumps(dict(zip(ROWS[0], row, strict=True))) for row in ROWS[1:])
SAVED_OTHERWISE = {
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "gbk.csv": CLEAN.encode("gb18030"),
    "semicolons.CSV": separated(";"),
    "spaced.csv": separated(", "),
    "tabs.tsv": separated("\t"),
    "excel.txt": separated("\t")
    .replace('"id"\t"text"\t"labels"\t"date"', "id\ttext\tlabels\tdate")
    .encode("utf-16"),
    "old-mac.csv": CLEAN.replace("\r\n", "\r"),
    "titled.csv": "sep=,\n政策文本, 2024\n\n" + CLEAN + ",,,\n  \n",
    "capitals.csv": CLEAN.replace("id,text,labels,date", " ID ,Text,LABELS,Date"),
    "chinese.csv": CLEAN.replace("id,text,labels,date", "id,正文,标签,发文日期"),
    "joined.csv": table([*ROWS[:2], ROWS[0], ROWS[2]]),
    "day-first.csv": CLEAN.replace("2024-01-31", "31/01/2024"),
    "lines.jsonl": JSON_LINES,
    "lines.jsonl.gz": gzip.compress(JSON_LINES.encode()),
    "book.xlsx": workbook(
        notes=[["Read me"]],
        data=[["A title"], [], ROWS[0], [*ROWS[1][:3], datetime.date(2024, 1, 31)], [*ROWS[2][:3], 2023]],
    ),
}


def test_the_clean_file():
    assert read(CLEAN) == [
        ("007", ROWS[1][1], {"": ROWS[1][2]}, {"date": "2024-01-31"}),
        ("1.10", "Buy, then\nlease", {}, {"date": "2023"}),
    ]


@pytest.mark.parametrize("name", SAVED_OTHERWISE)
def test_a_file_saved_otherwise_reads_as_the_clean_one(name):
    assert read(SAVED_OTHERWISE[name], name) == read(CLEAN)


def test_chinese_labels_beside_english_text_in_gbk():
    content = table(
        [["text", "labels"], *[["A long English summary of a law. " * 20, "供给型 > 资金投入"]] * 5]
    )
    assert read(content.encode("gb18030")) == read(content)


def test_another_encoding_is_refused_with_its_place_until_it_is_named():
    content = "text\nfine\nCôte d’Ivoire’s plan – revised".encode("cp1252")
    with pytest.raises(Refusal, match=r"Line 3 \(byte \d+\).*windows-1252"):
        read(content)
    assert read(content, encoding="windows-1252")[1][1] == "Côte d’Ivoire’s plan – revised"


def test_one_column_may_hold_commas():
    assert [row[1] for row in read("text\nNA\nfirst, second; third\n")] == ["NA", "first, second; third"]


def test_json_values_stay_as_written_and_lists_are_labels():
    line = '{"id": 1.10, "text": 7, "labels": ["A > a", ["B", "b|c"]], "date": null}'
    assert read(line, "t.jsonl") == [("1.10", "7", {"": "A > a|B > b\\|c"}, {})]


def test_one_clear_date_settles_the_order_of_the_others():
    assert [row[3]["date"] for row in read("text,date\na,1/2/2024\nb,1/31/2024")] == [
        "2024-01-02",
        "2024-01-31",
    ]


def test_a_chosen_column_takes_the_role():
    [(_key, text, _labels, fields)] = read("条款,text\n甲,乙", columns={"条款": "text"})
    assert (text, fields) == ("甲", {"original_text": "乙"})


def test_a_merged_cell_stands_in_each_of_its_rows_unless_it_is_the_text():
    def merged(cells):
        book = openpyxl.load_workbook(
            io.BytesIO(workbook(one=[["text", "年份"], ["a", 2019], ["b", 1], ["c"]]))
        )
        book["one"].merge_cells(cells)
        book.save(stream := io.BytesIO())
        return read(stream.getvalue(), "t.xlsx")

    assert [row[3] for row in merged("B2:B3")] == [{"date": "2019"}, {"date": "2019"}, {}]
    with pytest.raises(Refusal, match="Row 3: the text is merged"):
        merged("A2:A3")


def test_values_that_look_like_column_names_are_not_the_header():
    content = "段落,类型\n总则,标题\n支持研发,正文"
    with pytest.raises(Refusal, match="段落, 类型"):
        read(content)
    assert len(read(content, columns={"段落": "text"})) == 2


def test_a_txt_file_with_a_text_column_is_a_table():
    assert read("text\t类别\n支持研发\t甲", "t.txt")[0][1:] == ("支持研发", {}, {"类别": "甲"})


def test_a_list_as_pandas_saves_it():
    assert [row[2] for row in read(table([["text", "labels"], ["a", ["甲", "乙 > 丙"]], ["b", []]]))] == [
        {"": "甲|乙 > 丙"},
        {},
    ]


def test_two_tables_in_a_workbook_need_a_choice():
    book = workbook(one=[["text"], ["a"]], two=[["text"], ["b"]])
    with pytest.raises(Refusal, match="one, two"):
        read(book, "t.xlsx")
    assert read(book, "t.xlsx", sheet="TWO")[0][1] == "b"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "", "empty"),
        ("t.csv", "id,text\n", "no rows"),
        ("t.csv", "a,b\n1,2", "No column is named “text”.*a, b"),
        ("t.csv", "text,Text\n1,2", "same thing"),
        ("t.csv", "id,text\n1,a\n\n2,", "Row 4: the text is empty"),
        ("t.csv", "id,text,date\n1,a,2020\n2,b", "Row 3: the header has 3 columns, and this row 2"),
        ("t.csv", "id,text\n1,a,b", "Row 2: the header has 2 columns, and this row 3"),
        ("t.csv", 'id,text\n1,"open\n2,b', "Row 2: a quotation mark"),
        ("t.csv", "id,text\n1,a\n1,a", "Row 3: the id “1” is in row 2"),
        ("t.csv", "text,date\na,soon", "Row 2: “soon” is not a date"),
        ("t.csv", "text,date\na,01/02/2024", "Row 2: .*day or the month"),
        ("t.csv", "text,labels\na,A > ", "Row 2: .*empty level"),
        ("t.csv", workbook(one=ROWS), "workbook under another name"),
        ("t.jsonl", '{"text": "a"}\n{"text": ', "Row 2: it is not valid JSON"),
        ("t.jsonl", "[1]", "Row 1: each line must be one JSON object"),
        ("t.jsonl", "[" * 100_000, "Row 1"),
        ("t.xlsx", "not a zip", "damaged"),
        ("t.csv.gz", "not gzip", "damaged"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_file_is_refused_with_its_row_and_cause(name, content, cause):
    with pytest.raises(Refusal, match=f"^{name}: .*{cause}"):
        read(content, name)


def test_a_small_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(lines, "MAX_FILE_MB", 1)
    with pytest.raises(Refusal, match="limit"):
        read(gzip.compress(b"text\n" + b"a" * 2**21), "t.csv.gz")
    with pytest.raises(Refusal, match="limit"):
        read(workbook(one=[[f"{n}" + "a" * 30_000] for n in range(50)]), "t.xlsx")


cells = st.text("a政,;\t|\"'=-\n ", max_size=8).map(clean).filter(bool)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=4))
def test_cells_come_back_as_they_were_exported(rows):
    content = table([["text", "note"], *([guard(cell) for cell in row] for row in rows)])
    assert [(text, fields["note"]) for _key, text, _labels, fields in read(content)] == rows


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(["t.csv", "t.jsonl", "t.txt"]), st.binary(max_size=6), st.integers(0, 150))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(name, damage, place):
    data = (JSON_LINES if name == "t.jsonl" else CLEAN).encode()
    rows = [("", "refused")]
    with suppress(Refusal):
        rows = read(data[:place] + damage + data[place + 2 :], name)
    assert rows
