"""A codebook as a table, with a row for each label: reading one, and writing one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils import translation
from django.utils.translation import gettext as _

from annotation.codebooks import paths
from annotation.codebooks.drafts import (
    DESCRIPTION,
    MAX_CHOSEN,
    MAX_DIMENSIONS,
    MAX_LABELS,
    MAX_LENGTHS,
    RULES,
)
from annotation.codebooks.history import FIELD_NAMES
from annotation.codebooks.models import Codebook, Label
from annotation.codebooks.paths import Path
from annotation.codebooks.scheme import Scheme
from annotation.corpus.text import clean, fold
from policyhub.core.errors import Refusal

MAX_ROWS = MAX_LABELS * MAX_DIMENSIONS
ROWS_NAMED = 10

_OTHER_NAMES = {
    "dimension": "维度 维度名称",
    "code": "代码 编码 编号 代号 标签代码",
    "label": "labels name tag path 标签 名称 标签名称 标签名 类目 类目名称 编码名称 路径 "
    "工具名称 政策工具 指标名称 主题名称 节点名称 code_name",
    "second_name": "english english_name translation 第二名称 第二语言名称 英文 英文名 英文名称",
    "definition": "description 定义 说明 描述 含义 释义 内涵 操作化定义",
    "examples": "example 示例 例子 举例 例句",
    "colour": "color 颜色",
    "hotkey": "shortcut 快捷键",
    "exclusive": "互斥 排他",
    "multi_label": "多选",
    "max_labels": "最多标签数",
    "parents_allowed": "可单选上级",
    "scope": "标注对象",
    "parent": "上级 上级标签 父级 父标签",
}
_LEVELS = [
    [
        f"level_{number}",
        *(f"{numeral}级{noun}" for noun in ["", *["标签", "类目", "分类", "指标", "编码", "主题", "名称"]]),
    ]
    for number, numeral in enumerate("一二三四五六七八", 1)
]
_LEVELS[0] += ["topic", "category", "大类", "主题", "类别", "类型", "工具类型", "政策工具类型"]
_LEVELS[1] += ["subtopic", "subcategory", "中类", "子类", "子主题"]
_LEVELS[2] += ["小类"]
# What each column name stands for: a field, or the number of a level.
COLUMNS: dict[str, str | int] = {
    **{name: key for key, names in _OTHER_NAMES.items() for name in [key, *names.split()]},
    **{name: level for level, names in enumerate(_LEVELS) for name in names},
}
COLUMNS |= {name.replace("_", ""): meaning for name, meaning in COLUMNS.items()}
_YES, _NO = {"yes", "y", "true", "1", "x", "是", "√", "✓"}, {"no", "n", "false", "0", "否"}
_MAXIMA = {str(number): number for number in range(1, MAX_CHOSEN + 1)}


@dataclass
class Entry:
    row: int
    path: Path
    fields: dict[str, Any]  # of `DESCRIPTION`, those whose cell is not empty


@dataclass
class Part:
    """What a sheet says of one dimension."""

    entries: dict[Path, Entry] = field(default_factory=dict)  # by folded path
    rules: dict[str, Any] = field(default_factory=dict)
    coded: dict[str, Entry] = field(default_factory=dict)  # by folded code
    named: dict[str, Entry] = field(default_factory=dict)  # the latest with each folded name


@dataclass
class Sheet:
    parts: dict[str, Part] = field(default_factory=dict)  # by the dimension's name, which may be empty
    scope: str = ""
    notes: list[str] = field(default_factory=list)


def cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "\n".join(value) if isinstance(value, list) else str(value or "")


def rows_of(codebook: Codebook, scheme: Scheme) -> Iterator[list[str]]:
    """The header, then the labels in use. A dimension's rules stand in its first row."""

    yield ["dimension", "code", "label", *DESCRIPTION[1:], *RULES, "scope"]
    for tree in scheme.trees:
        settings = [*(cell(getattr(tree.dimension, rule)) for rule in RULES), codebook.scope]
        for node in tree.nodes:
            code, *described = (cell(getattr(node.label, name)) for name in DESCRIPTION)
            yield [tree.dimension.name, code, node.full_name, *described, *settings]
            settings = [""] * len(settings)


def read_sheet(
    header: Sequence[str], lines: Iterable[tuple[int, Sequence[str]]], fixed_width: bool = False
) -> Sheet:
    """A refusal names the rows that are at fault, up to `ROWS_NAMED` of them."""
    reader = _Reader(header)
    problems, short = [], []
    for count, (number, cells) in enumerate(lines):
        if count == MAX_ROWS:
            raise Refusal(_("A codebook's file can have at most %d rows.") % MAX_ROWS)
        try:
            if fixed_width and any(map(str.strip, cells[len(header) :])):
                raise Refusal(_("it has more cells than the header. Put a text with commas in quotes."))
            reader.read(number, cells)
        except Refusal as refusal:
            problems.append(at_row(number, refusal))
            if len(problems) == ROWS_NAMED:
                break
        if fixed_width and len(cells) < len(header):
            short.append(number)
    if problems:
        raise Refusal("\n".join(problems))
    if not reader.sheet.parts:
        raise Refusal(_("The file has no labels under its header."))
    for message, named in (
        (_("Columns that are left out: %s"), reader.unknown),
        (_("Rows that repeat an earlier one, and are left out: %s"), reader.repeated),
        (_("Short rows, whose missing cells count as empty: %s"), short),
    ):
        if named:
            more = ", …" * (len(named) > ROWS_NAMED)
            reader.sheet.notes.append(message % (", ".join(map(str, named[:ROWS_NAMED])) + more))
    return reader.sheet


def at_row(number: int, cause: object) -> str:
    return _("Row %(row)d: %(cause)s") % {"row": number, "cause": cause}


class _Reader:
    def __init__(self, header: Sequence[str]) -> None:
        self.sheet = Sheet()
        self.unknown = [name[:40] for name in header if name.strip() and fold(name) not in COLUMNS]
        self.repeated: list[int] = []
        self._places: dict[str | int, int] = {}
        for place, name in enumerate(header):
            if (
                fold(name) in COLUMNS
                and (first := self._places.setdefault(COLUMNS[fold(name)], place)) < place
            ):
                raise Refusal(
                    _("The columns “%(first)s” and “%(second)s” would hold the same thing. Rename one.")
                    % {"first": header[first], "second": name}
                )
        self._levels = sorted(meaning for meaning in self._places if isinstance(meaning, int))
        if not self._levels and "label" not in self._places and "code" in self._places:
            self._places["label"] = self._places.pop("code")  # in qualitative research, a code is a label
        if not self._levels and "label" not in self._places:
            message = _("No column is named “label”, or “level 1”, “level 2” and so on. The file has: %s")
            raise Refusal(message % ", ".join(name[:40] for name in header[:20]))
        self._dimension = ""
        self._above: Path = ()

    def read(self, number: int, row: Sequence[str]) -> None:
        cells = {key: clean(row[place]) for key, place in self._places.items() if place < len(row)}
        cells = {key: cell for key, cell in cells.items() if cell}
        is_header = len(cells) > 1 and all(COLUMNS.get(fold(cell)) == key for key, cell in cells.items())
        if not cells or is_header:
            return
        dimension = _line(cells.get("dimension", "")) or self._dimension
        if fold(dimension) != fold(self._dimension):
            self._dimension = next((it for it in self.sheet.parts if fold(it) == fold(dimension)), dimension)
            self._above = ()
        part = self.sheet.parts.setdefault(self._dimension, Part())
        for rule in RULES:
            if rule in cells and part.rules.setdefault(rule, _value(rule, cells)) != _value(rule, cells):
                raise Refusal(_("“%s” differs from an earlier row of this dimension.") % rule)
        if "scope" in cells:
            self.sheet.scope = _value("scope", cells)
        fields = {name: _value(name, cells) for name in DESCRIPTION if name in cells}
        if path := self._path(cells, part):
            self._enter(part, Entry(number, path, fields))
        elif fields:
            raise Refusal(_("it has no label. Write one, or delete the row."))

    def _path(self, cells: dict[str | int, str], part: Part) -> Path:
        """An empty level to the left of a filled one is the same as in the row above."""
        levels = [_line(cells.get(level, "")) for level in self._levels]
        named = _one_path(cells.get("label", ""))
        first = next((index for index, name in enumerate(levels) if name), len(levels) if named else 0)
        above = (*self._above[:first], *levels[first:])
        while above and not above[-1]:
            above = above[:-1]
        self._above = above or self._above
        if "parent" in cells and named:
            parent = part.coded.get(fold(cells["parent"])) or part.named.get(fold(cells["parent"]))
            above = parent.path if parent else _one_path(cells["parent"])
        is_whole = len(named) > 1 and named[: len(above)] == above
        path = named if is_whole else above + named
        if path:
            paths.check_path(path)
        return path

    def _enter(self, part: Part, entry: Entry) -> None:
        first = part.entries.setdefault(tuple(map(fold, entry.path)), entry)
        if first is not entry:
            if not entry.fields.items() <= first.fields.items():
                message = _("“%(label)s” is in row %(row)d too, with other values. Keep one of them.")
                raise Refusal(message % {"label": paths.format_path(entry.path), "row": first.row})
            self.repeated.append(entry.row)
            return
        part.named[fold(entry.path[-1])] = entry
        code = entry.fields.get("code")
        if code and (first := part.coded.setdefault(fold(code), entry)) is not entry:
            message = _("the code %(code)s is in row %(row)d too. Give each label its own.")
            raise Refusal(message % {"code": code, "row": first.row})


def _line(cell: str) -> str:
    return " ".join(cell.split())


def _one_path(cell: str) -> Path:
    found = paths.split_paths(cell)
    if len(found) > 1:
        raise Refusal(_("“%s” is several labels. Give each a row, or write \\| for | in a name.") % cell[:80])
    return found[0] if found else ()


def _value(name: str, cells: dict[str | int, str]) -> Any:
    cell = cells[name]
    if name in MAX_LENGTHS:
        if len(cell) > MAX_LENGTHS[name]:
            message = _("“%(column)s” can have at most %(limit)d characters.")
            raise Refusal(message % {"column": FIELD_NAMES[name], "limit": MAX_LENGTHS[name]})
        return cell if name == "definition" else _line(cell)
    if name == "examples":
        return cell.split("\n")
    if name == "hotkey":
        return fold(cell)
    known: dict[str, Any]
    if name == "max_labels":
        known, allowed = _MAXIMA, f"1–{MAX_CHOSEN}"
    elif name in ("colour", "scope"):
        choices = Label.Colour if name == "colour" else Codebook.Scope
        with translation.override("zh-hans"):
            known = {fold(str(word)): value for value, title in choices.choices for word in (value, title)}
        allowed = ", ".join(choices.values)
    else:
        known, allowed = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False), "yes, no"
    if fold(cell) not in known:
        message = _("“%(column)s” cannot be “%(value)s”. It takes: %(allowed)s")
        raise Refusal(message % {"column": name, "value": cell[:40], "allowed": allowed})
    return known[fold(cell)]
