"""The command line contract, in real processes, on a home that starts empty."""

import csv
import json
import subprocess
import sys

import pytest

from tests.papers import as_page, opinion
from tests.running import ROOT, environment, policyhub
from tests.steps import table

ASCII_LOCALE = {"LC_ALL": "C", "LANG": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
UNITS = "id,text,labels,date\n1,设立资金,供给 > 资金,2020\n2,培养人才,供给 > 人才,2020\n3,专项资金,,2021\n"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("commands") / "home"
    (home.parent / "政策.csv").write_text(UNITS, encoding="gb18030")
    (home.parent / "bad.csv").write_text("id,text\n1,a\n2,\n", encoding="utf-8")
    (home.parent / "other.csv").write_text("id,text\n1,other\n", encoding="utf-8")
    (home.parent / "relabelled.csv").write_text("id,labels\n1,other\n", encoding="utf-8")
    policyhub(home, "import", "健康", "政策.csv", **ASCII_LOCALE)
    return home


def test_train_report_and_export_under_an_ascii_locale(home):
    assert (
        json.loads(policyhub(home, "train", "健康", "--seed", 3, "--json", **ASCII_LOCALE).stdout)["version"]
        == 1
    )
    report = policyhub(home, "report", "健康", "shares", "--by", "year", "--json", **ASCII_LOCALE)
    rows = {(row["group"], row["label"]): row for row in json.loads(report.stdout)["rows"]}
    assert [rows["2020", "供给 > 资金"][key] for key in ("share", "low", "high")] == [0.5, 0.5, 0.5]
    assert rows["2021", "供给"]["low"] is None
    policyhub(home, "export", "健康", "--out", "结果.csv", **ASCII_LOCALE)
    with (home.parent / "结果.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = [(row["id"], row["labels"], row["predicted"]) for row in csv.DictReader(stream)]
    assert rows[2] == ("3", "", "供给 > 资金")


def test_a_preview_shows_the_columns_and_stores_nothing(home):
    assert "labels → labels" in policyhub(home, "import", "previewed", "政策.csv", "--preview").stdout
    assert "no project" in policyhub(home, "train", "previewed", check=False).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("import new bad.csv", "bad.csv: Row 3: the text is empty"),
        ("import 健康 other.csv", "Row 2: the id “1” already belongs"),
        ("import new 政策.csv other.csv", "other.csv: Row 2"),
        ("import a/b other.csv", "cannot be a project's name"),
        ("import new missing.csv", "does not exist"),
        ("import new other.csv --column text", "NAME=ROLE"),
        ("import new other.csv --column when=date", "No file has a column named “when”"),
        ("import new 政策.csv relabelled.csv", "Row 2: another file of this import"),
        ("train new", "There is no project named “new”. There are: 健康\n"),
        ("train 健康 --codebook x", "Imported labels"),
        ("export 健康 --out nowhere/x.csv", "no folder"),
        ("report 健康 shares --by colour --json", "colour"),
        ("password nobody --password x", "no account"),
    ],
)
def test_a_refusal_names_its_cause_with_no_traceback(home, arguments, cause):
    done = policyhub(home, *arguments.split(), check=False)
    assert (done.returncode != 0, done.stdout) == (True, "")
    assert cause in done.stderr and "Traceback" not in done.stderr


def in_new_process(home, code):
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment(home), cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_the_web_process_loads_no_ml_library_and_quick_training_no_torch(home):
    start = "import sys; from policyhub.site.startup import start_django; start_django()"
    loaded = in_new_process(home, f"{start}; import policyhub.site.urls; print(*sys.modules)")
    assert not {"torch", "transformers", "sklearn", "small_text"} & set(loaded)
    loaded = in_new_process(home, f"{start}; import modeling.training; print(*sys.modules)")
    assert {"torch", "small_text"} & set(loaded) == {"small_text"}


def test_the_migrations_match_the_models(home):
    done = policyhub(home, "makemigrations", "--check", command=[sys.executable, ROOT / "manage.py"])
    assert "No changes" in done.stdout


def test_segment_prints_the_contract_and_stores_nothing(tmp_path):
    (tmp_path / "意见.html").write_text(as_page(opinion()), encoding="gb18030")
    found = json.loads(policyhub(tmp_path / "home", "segment", "意见.html", "--json", **ASCII_LOCALE).stdout)
    assert [found[name] for name in ("title", "date", "issuer", "number")] == [
        "苏州市人民政府关于促进健康产业发展的意见",
        "2020-03-05",
        "苏州市人民政府",
        "苏府〔2020〕1号",
    ]
    assert [unit["path"][0] for unit in found["units"]] == [
        "一、总体要求",
        *["二、重点任务"] * 3,
        "三、保障措施",
    ]
    assert not (tmp_path / "home").exists()


def test_segment_refuses_without_a_traceback(home):
    (home.parent / "cut.pdf").write_bytes(b"%PDF-1.4 cut off")
    done = policyhub(home, "segment", "cut.pdf", "--json", check=False)
    assert (done.returncode, done.stdout, done.stderr[:16]) == (1, "", "Error: cut.pdf: ")


def test_a_folder_is_imported_and_what_is_left_out_is_named(home):
    folder = home.parent / "文件" / "2020"
    folder.mkdir(parents=True)
    (folder / "意见.txt").write_text(opinion(), encoding="utf-16")
    (folder / "cut.pdf").write_bytes(b"%PDF-1.4 cut off")
    (folder / ".DS_Store").write_bytes(b"x")
    preview = policyhub(home, "import", "papers", "文件", "--preview").stdout
    assert "文件/2020/意见.txt: a document: 苏州市" in preview and "cut.pdf: left out." in preview
    done = policyhub(home, "import", "papers", "文件", "--method", "paragraphs", "--json", **ASCII_LOCALE)
    result = json.loads(done.stdout)
    assert (result["added"], [file["name"] for file in result["left_out"]]) == (5, ["文件/2020/cut.pdf"])
    assert "Left out: 文件/2020/cut.pdf" in done.stderr


def test_each_analysis_as_json_csv_chart_and_report(tmp_path):
    listed = [
        [
            f"{'养老 服务 机构' if n % 2 else '人才 培训 教育'} {n}",
            ["甲|乙", "乙|丙", "丙"][n % 3],
            "xy"[n % 2],
            2014 + n % 5,
        ]
        for n in range(60)
    ]
    (tmp_path / "t.csv").write_text(table([["text", "labels", "labels:goal", "date"], *listed]), "utf-8")
    policyhub(home := tmp_path / "home", "import", "p", "t.csv")
    policyhub(home, "grouping", "p", "periods", "阶段", "前：–2015", "后：2016–")

    def report(arguments, check=True):
        return policyhub(home, "report", "p", *arguments.split(), check=check)

    def printed(arguments):
        return json.loads(report(f"{arguments} --dimension labels --json").stdout)

    assert (
        printed("priorities --variant published")["rows"][0].items()
        >= {"label": "乙", "p": 2 / 3, "s": 1}.items()
    )
    compared = printed("shares --by 阶段 --measure mentions --leave-out 丙 --compare 前 后")
    assert (
        {row["label"] for row in compared["rows"]}
        == {row["label"] for row in compared["differences"]}
        == {"甲", "乙"}
    )
    assert {row["units"] for row in printed("heat --in year=2014 --words 养老")["rows"]} == {6}
    assert len(printed("themes --label 乙 --themes 2")["rows"]) == 6
    assert report("crosstab --csv").stdout.startswith("\ufefflabel,across,count,share,low,high")
    assert "Documents by year" in report("corpus").stdout
    report("network --dimension labels --language zh --out n.svg")
    assert "共同出现次数" in (tmp_path / "n.svg").read_text("utf-8")
    report("full --out r.html")
    assert "Methods" in (tmp_path / "r.html").read_text("utf-8")
    assert "takes no --tau" in report("shares --tau 1 --dimension labels", check=False).stderr
