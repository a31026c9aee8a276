import pytest

from annotation.codebooks import editing, reshaping
from annotation.coding.items import count_states
from annotation.coding.models import Answer, Decision, Item
from modeling.models import live_version
from policyhub.core.errors import Refusal
from tests.analytics import asking
from tests.codebooks import label, outline, rule_on, settled, tree_of, waiting
from tests.steps import answer_next, codebook_of, exported, load, table, train, write_codebook

OUTLINE = "P\n a\n b\nQ\n c\nR"
CELLS = ["P > a", "P > a|P > b", "P > b|Q > c", "R", "(none)"]


@pytest.fixture(params=["answers", "imported decisions", "reviewers' decisions"])
def labelled(request, project, cast):
    """Units 0 to 4, with `CELLS` as their final answers."""
    write_codebook(project, cast.manager, OUTLINE, multi_label=True)
    load(project, table([["id", "text"], *([n, f"第{n}条 资金 {cell}"] for n, cell in enumerate(CELLS))]))
    for key, cell in enumerate(CELLS if request.param == "reviewers' decisions" else []):
        rule_on(project, key, cast.reviewer, *cell.split("|") * (cell != "(none)"))
    if request.param != "reviewers' decisions":
        coder = "甲" * (request.param == "answers")
        load(project, table([["id", "coder", "labels"], *([n, coder, cell] for n, cell in enumerate(CELLS))]))
    given = stored()
    yield project
    assert stored() >= given


def stored():
    return {
        (model, each.pk, str(each.labels)) for model in (Answer, Decision) for each in model.objects.all()
    }


def finals(project):
    settled(project)
    return exported(project, "labels")


def shares(project):
    """For each label: how many units have it, and how many are judged for it."""
    settled(project)
    return {
        row["label"]: (row["share"] and round(5 * row["share"]), row["labelled"])
        for row in asking.rows(project)
    }


def trained_labels(project):
    train(project)
    return set(live_version(codebook_of(project)).label_ids)


def test_a_moved_label_counts_for_its_new_parent(labelled, cast):
    reshaping.move(label(labelled, "P > a"), cast.manager, label(labelled, "Q"))
    assert finals(labelled) == ["Q > a", "P > b|Q > a", "P > b|Q > c", "R", "(none)"]
    assert (shares(labelled)["P"], shares(labelled)["Q"], waiting(labelled)) == ((2, 5), (3, 5), [])
    assert [node.full_name for node in tree_of(labelled).nodes if node.label.regrouped_at] == ["P", "Q"]
    assert trained_labels(labelled) == set(tree_of(labelled).position)


def test_a_leaf_that_gets_a_moved_child_is_asked_again(labelled, cast):
    reshaping.move(label(labelled, "Q > c"), cast.manager, label(labelled, "R"))
    assert waiting(labelled) == ["3"]
    answer_next(settled(labelled), cast.ann, "R > c")
    assert (finals(labelled)[3], waiting(labelled)) == ("R > c", [])


def test_an_answer_with_both_merged_labels_counts_once(labelled, cast):
    reshaping.merge(label(labelled, "P > a"), cast.manager, label(labelled, "P > b"))
    assert finals(labelled) == ["P > b", "P > b", "P > b|Q > c", "R", "(none)"]
    assert (shares(labelled)["P > b"], count_states(settled(labelled))["final"]) == ((3, 5), 5)
    assert [node.full_name for node in tree_of(labelled).nodes if node.label.regrouped_at] == ["P > b"]
    assert trained_labels(labelled) == set(tree_of(labelled).position)


def test_a_models_predictions_do_not_stand_for_a_label_that_took_in_another(project, cast):
    load(project, "text,labels\n" + "资金 一,A\n人才 二,B\n法规 三,C\n" * 4 + "资金 四,")
    train(project)
    reshaping.merge(label(project, "A"), cast.manager, label(project, "B"))
    rows = asking.rows(project)
    assert {row["label"]: row["predicted"] for row in rows} == {"B": 0, "C": 1}


def test_retiring_asks_again_only_where_nothing_is_left_and_restoring_undoes_it(labelled, cast):
    reshaping.retire(label(labelled, "P"), cast.manager)
    assert (finals(labelled), waiting(labelled)) == (["", "", "Q > c", "R", "(none)"], ["0", "1"])
    assert {name: judged for name, (_count, judged) in shares(labelled).items()} == {
        "Q": 3,
        "Q > c": 3,
        "R": 3,
    }
    assert trained_labels(labelled) == set(tree_of(labelled).position)
    with pytest.raises(Refusal, match="Restore “P” first"):
        reshaping.restore(label(labelled, "P > a"), cast.manager)
    reshaping.restore(label(labelled, "P"), cast.manager)
    assert (finals(labelled), waiting(labelled)) == (CELLS, [])


def test_an_answer_given_while_a_label_was_retired_did_not_judge_it(project, cast):
    write_codebook(project, cast.manager)
    load(project, "id,text\n1,x")
    reshaping.retire(label(project, "A"), cast.manager)
    answer_next(settled(project), cast.ann, "B")
    reshaping.restore(label(project, "A"), cast.manager)
    assert (finals(project), waiting(project)) == (["B"], ["1"])


@pytest.mark.parametrize(
    ("fate", "meanwhile", "part", "after"),
    [
        ("parent", "P > a", "P > a > x", ["P > a", "P > a > x", "P > a > y", "P > b"]),
        ("beside", "P > a", "P > x", ["P > a", "P > x", "P > y", "P > b"]),
        ("retired", "", "P > x", ["P > x", "P > y", "P > b"]),
    ],
)
def test_a_split_sends_back_the_units_with_the_label_alone(labelled, cast, fate, meanwhile, part, after):
    reshaping.split(label(labelled, "P > a"), cast.manager, ["x", "y"], fate)
    assert outline(labelled)[1:-3] == after
    assert (finals(labelled)[0], waiting(labelled), shares(labelled)[part][0]) == (
        meanwhile,
        ["0", "1"],
        None,
    )
    assert trained_labels(labelled) == set(tree_of(labelled).position)
    answer_next(settled(labelled), cast.ann, part)
    answer_next(settled(labelled), cast.ann, part, "P > b")
    assert (finals(labelled)[:2], waiting(labelled)) == ([part, f"{part}|P > b"], [])
    assert shares(labelled)[part] == (2, 5)


@pytest.mark.parametrize("rules", [{"multi_label": False}, {"max_labels": 1}])
def test_answers_that_break_a_new_rule_are_asked_again(labelled, cast, rules):
    editing.set_rules(codebook_of(labelled).dimensions.get(), cast.manager, **rules)
    assert (finals(labelled), waiting(labelled)) == (["P > a", "", "", "R", "(none)"], ["1", "2"])
    assert trained_labels(labelled) == set(tree_of(labelled).position)
    answer_next(settled(labelled), cast.ann, "P > b")
    assert (finals(labelled)[1], shares(labelled)["P"][1]) == ("P > b", 4)


def test_a_label_that_becomes_exclusive_recalls_the_units_where_it_has_company(labelled, cast):
    editing.describe_label(label(labelled, "P > a"), cast.manager, exclusive=True)
    assert waiting(labelled) == ["1"]


def test_a_parent_that_may_no_longer_stand_alone_is_asked_again(project, cast):
    load(project, "id,text,labels\n1,x,P\n2,y,P > a")
    editing.set_rules(codebook_of(project).dimensions.get(), cast.manager, parents_allowed=False)
    assert waiting(project) == ["1"]
    with pytest.raises(Refusal, match="chosen alone"):
        load(project, "text,labels\nz,P")


def test_a_merge_settles_a_dispute_and_restoring_opens_it_again(project, cast):
    load(project, "id,text,coder,labels\n1,x,甲,A\n1,x,乙,B")
    reshaping.merge(label(project, "A"), cast.manager, label(project, "B"))
    assert finals(project) == ["B"]
    reshaping.restore(label(project, "A"), cast.manager)
    assert (finals(project), Item.objects.get().state) == ([""], "disputed")


def test_merged_parents_pool_their_children_and_can_be_parted_again(project, cast):
    write_codebook(project, cast.manager, "P\n a\n Other\nQ\n other\n c")
    load(project, "text,labels\nx,P > a\ny,P > Other")
    before = outline(project)
    reshaping.merge(label(project, "P"), cast.manager, label(project, "Q"))
    assert outline(project) == ["Q", "Q > other", "Q > c", "Q > a"]
    assert (finals(project), waiting(project)) == (["Q > a", "Q > other"], [])
    reshaping.restore(label(project, "P"), cast.manager)
    assert (sorted(outline(project)), finals(project)) == (sorted(before), ["P > a", "P > Other"])


def test_a_branch_folds_into_its_top(labelled, cast):
    reshaping.merge(label(labelled, "P"), cast.manager, label(labelled, "P"), whole_branch=True)
    assert (finals(labelled), waiting(labelled)) == (["P", "P", "P|Q > c", "R", "(none)"], [])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda it, by: reshaping.move(it("P"), by, it("P > a")), "under itself"),
        (lambda it, by: reshaping.move(it("Q > A"), by, it("P")), "already a label named “P > a”"),
        (lambda it, by: reshaping.merge(it("P"), by, it("P > a")), "into itself"),
        (lambda it, by: reshaping.merge(it("R"), by, it("R")), "into itself"),
        (lambda it, by: reshaping.merge(it("R"), by, it("P")), "cannot be chosen alone"),
        (lambda it, by: reshaping.merge(it("Q"), by, it("P"), True), "cannot be chosen alone"),
        (lambda it, by: reshaping.merge(it("R"), by, it("Old")), "not in use"),
        (lambda it, by: reshaping.split(it("P"), by, ["x", "y"], "parent"), "has labels under it"),
        (lambda it, by: reshaping.split(it("R"), by, ["x"], "retired"), "at least two"),
        (lambda it, by: reshaping.split(it("R"), by, ["x", "X"], "parent"), "already a label"),
        (lambda it, by: reshaping.restore(it("R"), by), "in use already"),
        (lambda it, by: editing.add_labels(it("R").dimension, by, [("old", "x")]), "Restore it"),
    ],
)
def test_a_change_that_cannot_be_changes_nothing(project, cast, change, cause):
    write_codebook(project, cast.manager, "P > a\nQ > A\nR\nOld")
    reshaping.retire(label(project, "Old"), cast.manager)
    before = list(label(project, "R").dimension.labels.values())
    with pytest.raises(Refusal, match=cause):
        change(lambda name: label(project, name), cast.manager)
    assert (list(label(project, "R").dimension.labels.values()), codebook_of(project).revision) == (before, 2)


def test_the_last_label_stays(project, cast):
    write_codebook(project, cast.manager, "A > a")
    with pytest.raises(Refusal, match="no label left"):
        reshaping.retire(label(project, "A"), cast.manager)


def test_a_restored_label_gives_up_a_code_and_a_hotkey_that_were_taken(project, cast):
    write_codebook(project, cast.manager)
    editing.describe_label(label(project, "A"), cast.manager, code="1", hotkey="q")
    reshaping.retire(label(project, "A"), cast.manager)
    editing.describe_label(label(project, "B"), cast.manager, code="1", hotkey="q")
    reshaping.restore(label(project, "A"), cast.manager)
    assert [(node.label.code, node.label.hotkey) for node in tree_of(project).nodes][:2] == [
        ("", ""),
        ("1", "q"),
    ]


@pytest.fixture(params=[True, False], ids=["growing", "fixed"])
def reshaped(request, project, cast):
    codebook = write_codebook(project, cast.manager, "P\n a\n b\n c\nQ\n d\nR\n e\nS\n f")
    editing.describe_codebook(codebook, cast.manager, "Topics", grows_by_import=request.param)
    editing.describe_label(label(project, "P > b"), cast.manager, "乙", code="007")
    editing.describe_label(label(project, "S > f"), cast.manager, code="9")
    reshaping.move(label(project, "P > a"), cast.manager, label(project, "Q"))
    reshaping.merge(label(project, "P > 乙"), cast.manager, label(project, "P > c"))
    reshaping.merge(label(project, "R"), cast.manager, label(project, "Q"))
    reshaping.retire(label(project, "S"), cast.manager)
    return project


def test_a_table_finds_labels_by_code_and_by_former_names_and_places(reshaped):
    before = outline(reshaped)
    load(reshaped, "text,labels\n1,P > a\n2,P > b\n3,P > 乙\n4,007\n5,R > e\n6,R > d")
    assert exported(reshaped, "labels") == ["Q > a", "P > c", "P > c", "P > c", "Q > e", "Q > d"]
    assert outline(reshaped) == before


@pytest.mark.parametrize("cell", ["S", "s > F", "f", "9", "S > new"])
def test_a_table_with_a_retired_label_is_refused_by_row(reshaped, cell):
    with pytest.raises(Refusal, match=r"Row 3: “S.*” is retired"):
        load(reshaped, f"text,labels\nx,Q > d\ny,{cell}")


def test_an_old_file_says_nothing_new_after_a_merge(project, cast):
    content = "id,text,labels\n1,x,A\n2,y,B"
    load(project, content)
    reshaping.merge(label(project, "A"), cast.manager, label(project, "B"))
    editing.add_labels(tree_of(project).dimension, cast.manager, [("C",)])
    assert waiting(project) == ["1", "2"]
    load(project, content)
    assert waiting(project) == ["1", "2"]
