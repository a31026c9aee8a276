import io

import openpyxl
import pytest

from annotation.codebooks import editing, history, reshaping
from annotation.codebooks.scheme import scheme_of
from policyhub.core.errors import Refusal
from tests.codebooks import file_of, label, outline, rows_of, sheet, tree_of
from tests.running import SHARED
from tests.steps import codebook_of, exported, load, needs_shared, write_codebook


@pytest.fixture
def make(project, cast):
    return lambda content, name="a.csv": editing.create_from_sheet(
        project, cast.manager, sheet(content, name), name
    )


@pytest.fixture
def update(project, cast):
    def update(content, **options):
        codebook = codebook_of(project)
        editing.update_from_sheet(codebook, cast.manager, sheet(content), **options)
        return history.told(codebook.revisions.latest("number"))

    return update


@needs_shared
@pytest.mark.parametrize(("name", "count"), [("comparative-agendas", 234), ("state-council-topics", 143)])
def test_public_codebooks_load_as_they_are(make, name, count):
    [tree] = scheme_of(make((SHARED / "codebooks" / f"{name}.csv").read_bytes())).trees
    assert len({node.label.code for node in tree.nodes}) == len(tree.nodes) == count


@pytest.mark.parametrize(
    "content",
    [
        "label\n供给 > 资金\n供给 > 人才\n其他",
        "政策工具编码表\n\n代码;标签名称;定义\n1;供给>资金;\n\n2;供给＞人才;\n3;其他;".encode("gb18030"),
        "一级指标\t二级指标\n供给\t资金\n\t人才\n其他\t".encode("utf-16"),
        "Level 1,Level 2,Description\n供给,,\n供给,资金,\n供给,人才,\n其他,,",
        "类别,名称\n供给,资金\n,人才\n其他,",
        "code,parent,name\n1,,供给\n11,1,资金\n12,供给,人才\n2,,其他",
    ],
)
def test_the_usual_layouts_give_the_same_tree(project, make, content):
    make(content)
    assert outline(project) == ["供给", "供给 > 资金", "供给 > 人才", "其他"]


def test_a_workbook_with_merged_cells_and_formatted_codes(project, make):
    book = openpyxl.Workbook()
    for row in (
        ["编码表"],
        ["一级", "二级", "编号", "颜色"],
        ["供给", "资金", 7, "蓝色"],
        [None, "人才", "1.10"],
    ):
        book.active.append(row)
    book.active.merge_cells("A3:A4")
    book.active["C3"].number_format = "000"
    book.save(stream := io.BytesIO())
    make(stream.getvalue(), "a.xlsx")
    found = [(node.full_name, node.label.code, node.label.colour) for node in tree_of(project).nodes]
    assert found == [("供给", "", ""), ("供给 > 资金", "007", "blue"), ("供给 > 人才", "1.10", "")]


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_export_then_import_gives_the_same_codebook(project, cast, make, format):
    awkward = [("a|b", "x > y"), ("=1+1",), ("label", "label"), ("C:\\", "'@x"), ("NA",), ("甲>乙",)]
    codebook = editing.create_codebook(
        project, cast.manager, "A", "documents", "工具, =x", awkward, multi_label=True, max_labels=2
    )
    editing.add_dimension(codebook, cast.manager, "code", [("P", "p"), ("Q",)], parents_allowed=True)
    described = {"code": "007", "colour": "teal", "hotkey": "1", "exclusive": True, "place": 0}
    texts = {"second_name": "-x", "definition": '+a\x0b,\n"b"', "examples": ["=A1", "一;二"]}
    editing.describe_label(label(project, "NA"), cast.manager, **described, **texts)
    codebook.refresh_from_db()
    content = file_of(codebook, format)
    assert rows_of(make(content, f"copy.{format}")) == rows_of(codebook)
    editing.update_from_sheet(codebook, cast.manager, sheet(content, f"same.{format}"))
    assert codebook.revision == 3
    if format == "xlsx":
        cells = (cell for row in openpyxl.load_workbook(io.BytesIO(content)).active for cell in row)
        assert {cell.data_type for cell in cells if cell.value is not None} <= {"s", "inlineStr"}


def test_repeated_and_short_rows_and_unknown_columns_are_named():
    read = sheet("code,label,definition,备注\n1,A,x,\n,,,\n2,B\n1,a,x,")
    assert [note.partition(": ")[2] for note in read.notes] == ["备注", "5", "4"]
    assert [entry.path for entry in read.parts[""].entries.values()] == [("A",), ("B",)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("code,label\n1,A\n2,a\n3", "Row 3: “a” is in row 2 too.*\nRow 4: it has no label"),
        ("code,label\n1,A\n1,B", "Row 3: the code 1 is in row 2"),
        ("code,label\n1,A,B", "Row 2: it has more cells"),
        ("label\nA|B", "Row 2: .* several labels"),
        ("level 1,level 2,level 3\nA,,c", "Row 2: .* empty level"),
        ("label,colour\nA,mauve", "Row 2: “colour” cannot be “mauve”"),
        ("label,hotkey\nA,F12", "Row 2: “f12” cannot be a hotkey"),
        ("label,hotkey\nA,Q\nB,q", "hotkey q would belong to both"),
        ("label,multi_label\nA,yes\nB,no", "Row 3: “multi_label” differs"),
        ("label,名称\nA,B", "would hold the same thing"),
        ("text,date\nx,2020", "No column is named “label”"),
        ("code,label", "no labels"),
        ("", "empty"),
    ],
)
def test_a_bad_file_is_refused_with_its_rows(project, make, content, cause):
    with pytest.raises(Refusal, match=cause):
        make(content)
    assert not project.codebooks.exists()


def test_a_file_adds_and_updates_and_removes_nothing(project, make, update):
    make("code,label,definition,examples\n1,A,old,one\n2,B,kept,\n3,C,,")
    load(project, "text,labels\nx,B")
    assert update("code,label,definition,examples\n1,A,new,two\n2,P > 乙,,\n4,D,,") == [
        "“A” is edited: Definition · Examples.",
        "“P” is added.",
        "“B” moves to “P > 乙”.",
        "“D” is added.",
    ]
    assert (label(project, "A").examples, label(project, "P > 乙").definition) == (["one", "two"], "kept")
    assert (exported(project, "labels"), "C" in outline(project)) == (["P > 乙"], True)


def test_renumbering_renames_nothing_and_the_files_order_is_taken(project, make, update):
    make("code,label\n1,A\n2,B")
    load(project, "text,labels\nx,A")
    update("code,label\n1,New\n2,B\n3,A")
    assert (outline(project), exported(project, "labels")) == (["New", "B", "A"], ["A"])


def test_an_older_file_undoes_no_rename_move_or_retirement(project, cast, update):
    write_codebook(project, cast.manager, "P > a\nP > b\nQ\nR")
    editing.describe_label(label(project, "P > a"), cast.manager, "甲")
    reshaping.move(label(project, "P > b"), cast.manager, None)
    reshaping.retire(label(project, "R"), cast.manager)
    update("label,definition\nP > a,first\nP > b,second")
    assert outline(project) == ["P", "P > 甲", "Q", "b"]
    assert label(project, "b").definition == "second"
    with pytest.raises(Refusal, match="Row 2: “R” was retired"):
        update("label\nR")


def test_a_file_without_dimensions_needs_to_be_told_where_there_are_several(project, cast, update):
    editing.add_dimension(write_codebook(project, cast.manager), cast.manager, "actor", [("State",)])
    with pytest.raises(Refusal, match="Choose the dimension"):
        update("label\nFirms")
    update("label\nFirms", dimension="actor")
    assert [len(tree.nodes) for tree in scheme_of(codebook_of(project)).trees] == [3, 2]


@pytest.mark.parametrize(
    ("content", "path"),
    [
        ("Code,Definition,Example\nTrust,Faith in others,x", ("Trust",)),
        ("序号,工具类型,工具名称,含义\n1,供给型,人才,培养人才", ("供给型", "人才")),
    ],
)
def test_headers_as_researchers_write_them(content, path):
    [part] = sheet(content).parts.values()
    assert [entry.path for entry in part.entries.values()] == [path]
