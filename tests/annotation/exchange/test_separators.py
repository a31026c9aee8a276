import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.codebooks.paths import format_path, split_paths
from annotation.exchange import separators
from policyhub.core.errors import Refusal
from tests.steps import exported, load, run_waiting_jobs, table


def labelled(*cells):
    return table([["正文", "标签"], *([f"第{n}条", cell] for n, cell in enumerate(cells))])


def test_a_name_with_a_chinese_comma_and_a_level_is_one_label(project):
    load(project, labelled("国土资源、能源\\电力", "财政、金融、审计\\税务", "其他").encode("gbk"))
    assert exported(project, "labels") == ["国土资源、能源 > 电力", "财政、金融、审计 > 税务", "其他"]


@pytest.mark.parametrize(
    ("cell", "between_labels", "between_levels"),
    [
        ("供给\\资金、需求\\采购", "、", ""),
        ("供给 > 资金； 需求 > 采购;", ";", ""),
        ("供给/资金，需求／采购", ",", "/"),
        ("供给-资金\n需求—采购", "newline", "-"),
        ("['供给 > 资金', '需求 > 采购']", "", ""),
    ],
)
def test_chosen_separators_give_the_clean_files_labels(project, cell, between_labels, between_levels):
    load(project, labelled(cell), label_separator=between_labels, level_separator=between_levels)
    assert exported(project, "labels") == ["供给 > 资金|需求 > 采购"]


def test_labels_that_look_joined_are_refused_with_the_remedy(project):
    with pytest.raises(Refusal, match="--label-separator"):
        load(project, labelled("资金", "人才", "资金、人才"))


@pytest.mark.parametrize("marks", [("/", "/"), ("#", ""), ("", "、")])
def test_marks_that_cannot_work_are_refused(project, marks):
    with pytest.raises(Refusal, match="separat"):
        load(project, labelled("A"), label_separator=marks[0], level_separator=marks[1])


def test_the_preview_shows_what_a_separator_does(client, project, cast):
    client.force_login(cast.manager)
    file = SimpleUploadedFile("t.csv", labelled("国土资源、能源\\电力;其他").encode("gbk"))
    address = client.post("/projects/health/imports/", {"files": file}).url
    assert (
        "both labels and levels"
        in client.post(address, {"label_separator": "/", "level_separator": "/"}).text
    )
    page = client.post(address, {"label_separator": ";"}, follow=True).text
    assert "国土资源、能源 &gt; 电力 · 1" in page and "其他 · 1" in page
    client.post(address, {"label_separator": ";", "start": ""})
    run_waiting_jobs()
    assert exported(project, "labels") == ["其他|国土资源、能源 > 电力"]


names = st.text("政策ab（）.", min_size=1, max_size=4)


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.lists(names, min_size=1, max_size=3), min_size=1, max_size=3),
    st.sampled_from(["、", ";", ","]),
    st.sampled_from(["\\", "/", "-", "_", ":"]),
)
def test_any_marks_read_back_as_the_paths_that_they_joined(paths, between_labels, between_levels):
    cell = between_labels.join(between_levels.join(path) for path in paths)
    written = separators.rewritten(cell, between_labels, between_levels)
    assert split_paths(written) == split_paths("|".join(map(format_path, paths)))
