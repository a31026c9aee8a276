"""Exports of Label Studio and doccano."""

import json
import random
from collections import Counter

import pytest

from annotation.codebooks.scheme import scheme_of
from annotation.coding.models import Answer, Decision
from annotation.exchange.options import Options
from annotation.exchange.previews import of_file
from policyhub.core.errors import Refusal
from tests.running import SHARED
from tests.steps import answer_bytes, codebook_of, exported, load, load_files, needs_shared, records, table

JSONL = ["doccano-coder-a.jsonl", "doccano-coder-b.jsonl"]
# Texts, coders, answers, leaves and uses, as the files' README counts them; and one label's uses.
EXPECTED = [
    (["labelstudio-choices.json"], (50, 6, 45, 12, 88), ("gameplay", 22)),
    (["labelstudio-taxonomy.json"], (100, 1, 100, 12, 100), ("Technology > AI", 14)),
    (["labelstudio-taxonomy-overlap.json"], (40, 3, 108, 18, 467), ("Suspect > Arrested", 65)),
    (["labelstudio-choices.csv"], (40, 1, 39, 7, 39), None),
    (JSONL[:1], (51, 1, 51, 25, 161), None),
    (JSONL, (51, 2, 102, 25, 276), None),
    (["doccano-gbk.csv"], (92, 1, 91, 27, 107), ("产品垃圾", 19)),
]


def answers(project, column="labels"):
    return [(row["text"], row["coder"], row[column]) for row in records(answer_bytes(project))]


@needs_shared
@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize(("names", "counts", "label"), EXPECTED, ids=lambda each: str(each)[:40])
def test_real_files(project, names, counts, label, at_once):
    files = {name: (SHARED / "peer-exports" / name).read_bytes() for name in names}
    for part in [files, files] if at_once else [{name: files[name]} for name in names]:
        load_files(project, part)
    given = answers(project)
    uses = Counter(name for _text, _coder, cell in given for name in cell.split("|") if name != "(none)")
    leaves = sum(node.is_leaf for node in scheme_of(codebook_of(project)).main.nodes)
    coders = len({coder for _text, coder, _cell in given})
    assert (len(exported(project)), coders, Answer.objects.count(), leaves, uses.total()) == counts
    assert label is None or uses[label[0]] == label[1]


def made(coder, *, when="2024-05-01T10:00:00Z", cancelled=False, **questions):
    result = [{"from_name": name, "to_name": "clause", "value": value} for name, value in questions.items()]
    return {
        "completed_by": coder,
        "result": result,
        "was_cancelled": cancelled,
        "created_at": when,
        "updated_at": when,
        "lead_time": 4.5,
    }


def test_label_studio_with_two_questions_a_skip_a_span_and_a_second_answer(project):
    first = [
        made(
            1, when="2024-05-02T10:00:00Z", tool={"choices": ["A|B"]}, side={"taxonomy": [["供给", "资金"]]}
        ),
        made(1, tool={"choices": ["C"]}),
        made(
            {"id": 2, "email": "li@example.org"}, tool={"choices": ["C"]}, ner={"start": 0, "choices": ["X"]}
        ),
        made(3, cancelled=True, tool={"choices": ["D"]}),
    ]
    data = {"clause": "甲", "note": "a much longer note than the text", "label": "old", "year": 2020}
    tasks = [
        {"id": 1, "data": data, "annotations": first},
        {"id": 2, "data": {"clause": "甲"}, "annotations": []},
    ]
    load(project, json.dumps(tasks, indent=1), "export.json")
    rows = records(answer_bytes(project))
    assert [(row["coder"], row["labels"], row["labels:side"]) for row in rows] == [
        ("Label Studio 1", r"A\|B", "供给 > 资金"),
        ("li@example.org", "C", "(none)"),
    ]
    assert (rows[0]["answer_time"][:10], rows[0]["answer_seconds"]) == ("2024-05-02", "4.5")
    assert [(row["text"], row["date"], row["label"]) for row in exported(project)] == [
        ("甲", "2020", "old"),
        ("甲", "", ""),
    ]


def test_answers_join_the_units_that_were_sent_to_label_studio_with_their_ids(project):
    load(project, "id,text\nu1,甲\nu2,乙")
    task = {"id": 77, "data": {"id": "u2", "text": "乙"}, "annotations": [made(1, tool={"choices": ["A"]})]}
    load(project, json.dumps([task]), "export.json")
    assert exported(project, "labels") == ["", "A"]


FLAT = [
    {"id": 1, "annotator": 1, "annotation_id": 1, "clause": "第一条 文本", "kind": "x", "tool": "A"},
    {
        "id": 1,
        "annotator": 2,
        "annotation_id": 2,
        "clause": "第一条 文本",
        "kind": "x",
        "tool": {"choices": ["A", "B"]},
    },
    {
        "id": 2,
        "annotator": 1,
        "annotation_id": 3,
        "clause": "第二条 文本",
        "kind": "x",
        "tool": [{"taxonomy": [["C", "D"]]}],
    },
    {"id": 3, "annotator": "", "annotation_id": "", "clause": "第三条 文本", "kind": "y", "tool": ""},
]
FLAT = [row | {"lead_time": 1} for row in FLAT]


def flat_csv(rows):
    return table(
        [rows[0], *([c if isinstance(c, str) else json.dumps(c) for c in row.values()] for row in rows)]
    )


@pytest.mark.parametrize("name", ["min.json", "export.csv"])
def test_label_studios_flat_forms(project, name):
    load(
        project,
        json.dumps(FLAT) if name == "min.json" else flat_csv(FLAT),
        name,
        columns={"kind": "metadata"},
    )
    assert [row[1:] for row in answers(project)] == [
        ("Label Studio 1", "A"),
        ("Label Studio 2", "A|B"),
        ("Label Studio 1", "C > D"),
    ]
    assert exported(project, "kind") == ["x", "x", "y"]


def test_an_export_that_was_saved_again_reads_the_same(project):
    load(project, " ID ,Annotator,ANNOTATION_ID,Lead_Time,clause,tool,\n1.0,7.0,1.0,2,第一条 文本,A,\n")
    load(project, "Id,Text,LABEL,comments\n1.0,第一条 文本,A#B,\n", "li.csv")
    assert answers(project) == [("第一条 文本", "Label Studio 7", "A"), ("第一条 文本", "li", "A|B")]


def test_where_plain_columns_could_be_the_answers_a_person_says_which(project):
    content = flat_csv([row | {"tool": "A"} for row in FLAT[:3]])
    reading, refusal = of_file("export.csv", content.encode(), Options(), False)
    assert "Say which columns" in refusal and {"kind", "tool"} < {column.name for column in reading.columns}
    load(project, content, columns={"tool": "labels"})
    assert [cell for _text, _coder, cell in answers(project)] == ["A"] * 3


def test_a_column_that_differs_between_a_tasks_annotators_is_a_question(project):
    rows = [row | {"kind": kind} for row, kind in zip(FLAT, "xyxy", strict=True)]
    load(project, flat_csv(rows))
    assert [cell for _text, _coder, cell in answers(project)] == ["x", "y", "x"]
    assert [cell for _text, _coder, cell in answers(project, "labels:tool")] == ["A", "A|B", "C > D"]


@pytest.mark.parametrize(
    "content",
    [
        "id,text,label,Comments\n1,甲,A > a|B,note",
        "id,text,label,Comments\nu1,甲,C#,note",
        "id,正文,data,label\n1,甲,x,A",
        "id,text,labels,coder,annotator,annotation_id,lead_time\n1,甲,A,li,1,1,2",
        "id,text,data,annotations\n1,甲,x,y",
    ],
)
def test_a_table_made_by_hand_is_not_taken_for_a_tools(content):
    reading, refusal = of_file("a.csv", content.encode(), Options(), False)
    assert (reading.tool, refusal, reading.rows[0].text) == ("", "", "甲")


def test_other_json_beside_documents_is_left_out(project):
    load_files(project, {"a.txt": "第一条 文本。", "menu.json": '[{"label": "x", "text": "y"}]'})
    assert len(exported(project)) == 1


def test_doccanos_shared_file_gives_decisions_and_its_older_form_is_read(project):
    load(project, '{"id": 1, "data": "甲", "label": ["a > b", "c"], "meta": {"id": "m1"}}\n', "all.jsonl")
    [row] = exported(project)
    assert (row["labels"], row["original_id"], Decision.objects.count()) == (r"a \> b|c", "m1", 1)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (
            "a.jsonl",
            {"id": 1, "text": "甲", "label": [[0, 1, "X"]], "Comments": []},
            "Row 1: its labels are spans",
        ),
        (
            "a.json",
            [{"data": {"text": "甲"}, "annotations": [made(1, ner={"start": 0})]}],
            "no choices or taxonomy",
        ),
        ("a.json", [{"data": {"text": "甲"}, "annotations": []}, {"data": 3}], "Row 2: it is not a task"),
        ("a.json", [{"data": {"n": None}, "annotations": []}], "no text"),
        (
            "a.json",
            [{"id": 1, "text": "甲", "label": '[[0, 1, "X"]]', "Comments": ""}],
            "its labels are spans",
        ),
        ("a.json", [FLAT[0] | {"tool": [{"start": 0, "labels": ["X"]}], "kind": ""}], "Say which columns"),
        ("a.json", [1], "one JSON object"),
    ],
)
def test_what_cannot_be_imported_is_refused_with_its_cause(project, name, content, cause):
    with pytest.raises(Refusal, match=cause):
        load(project, json.dumps(content), name)


def test_a_plain_json_array_is_a_table(project):
    load(project, '[\n{"text": "甲", "labels": ["A"], "n": 1.10},\n{"text": "乙"}]', "a.json")
    assert [(row["text"], row["labels"], row["n"]) for row in exported(project)] == [
        ("甲", "A", "1.10"),
        ("乙", "", ""),
    ]


def test_no_mangled_export_crashes_the_reader():
    chance = random.Random(0)

    def mangled(value):
        if chance.random() < 0.04:
            return chance.choice([None, 3, "", "x", [], {}, [[]], [{}], {"choices": 1}, True])
        if isinstance(value, dict):
            return {key: mangled(each) for key, each in value.items() if chance.random() > 0.02}
        return list(map(mangled, value)) if isinstance(value, list) else value

    full = [{"data": {"text": "甲"}, "annotations": [made({"id": 1}, tool={"taxonomy": [["A", "B"]]})]}] * 2
    doccano = [{"id": 1, "text": "甲", "label": ["A"], "Comments": [], "metadata": {"a": 1}}] * 2
    cases = (json.dumps(mangled(chance.choice([full, FLAT, doccano]))).encode() for _case in range(1500))
    assert {bool(of_file("a.json", each, Options(), False)[1]) for each in cases} == {True, False}
