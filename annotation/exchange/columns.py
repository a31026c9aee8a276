"""Which row of a table is its header, and what each column holds."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotation.corpus.text import clean, fold
from policyhub.core.errors import Refusal

LABELS, DIMENSION, METADATA, IGNORE = "labels", "dimension", "metadata", "ignore"
FILE, ANSWER = "file", "answer"
ROLES = {
    "text": gettext_lazy("Text"),
    "id": gettext_lazy("ID"),
    LABELS: gettext_lazy("Labels"),
    DIMENSION: gettext_lazy("Labels of a further dimension"),
    "coder": gettext_lazy("Coder"),
    ANSWER: gettext_lazy("About an exported answer"),
    "document": gettext_lazy("Document"),
    "headings": gettext_lazy("Headings"),
    FILE: gettext_lazy("The file that the row describes"),
    "title": gettext_lazy("Title"),
    "date": gettext_lazy("Date"),
    "region": gettext_lazy("Region"),
    "issuer": gettext_lazy("Issuer"),
    "source": gettext_lazy("Source"),
    METADATA: gettext_lazy("Other metadata"),
    IGNORE: gettext_lazy("Left out"),
}
# A table has at most one column in each of these.
SINGLE_ROLES = ROLES.keys() - {FILE, ANSWER, DIMENSION, METADATA, IGNORE}
_OTHER_NAMES = {
    "text": ["正文", "文本", "内容", "全文", "正文内容", "政策内容", "政策文本", "content", "body"],
    LABELS: ["label", "标签"],
    "coder": ["编码员", "标注员"],
    "title": ["标题", "政策标题", "政策名称", "文件标题", "法规名称", "法规标题"],
    "date": [
        *(event + unit for unit in ("日期", "时间") for event in ("发文", "成文", "发布")),
        *("日期", "时间", "year", "年份", "印发日期", "公布日期", "颁布日期"),
    ],
    "region": ["地区", "省份"],
    "issuer": ["发文机关", "发文机构", "发布机构", "发文单位", "发布单位", "发布部门", "制定机关"],
    "source": ["来源"],
}
VAGUE_NAMES = {"内容", "content", "body"}  # any annex may have such a column
_FILE_NAMES = [FILE, "filename", "file_name", "文件名", "文件", "文档名", "文件名称", "文件路径"]
_KNOWN_NAMES = {*SINGLE_ROLES, *_FILE_NAMES, *(name for names in _OTHER_NAMES.values() for name in names)}
_DIMENSION = re.compile(r"labels\s*[:：]\s*(\S.*)", re.IGNORECASE)
# What an export works out, and so is not read back.
_DERIVED = re.compile(r"(predicted|main_label)(:.+)?|probability:.+|unit_number")
# What an export of answers tells beside them.
_ABOUT = re.compile(
    r"answer_(time|seconds|round|reason|suggested|changed|stamp)|(first|given|repeat|settled)_labels(:.+)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Column:
    name: str
    role: str
    field: str  # the name of its metadata field or dimension


def recognised(cells: Sequence[str], chosen: Mapping[str, str]) -> int:
    """How many of these cells are column names that mean something: the header has the most."""
    names = {fold(cell) for cell in cells if len(cell) < 200}
    return len(names & (_KNOWN_NAMES | set(map(fold, chosen)))) + sum(
        bool(_DIMENSION.match(n)) for n in names
    )


def read_header(cells: Sequence[str], chosen: Mapping[str, str]) -> list[Column]:
    """`chosen` gives roles by column name. An exact name comes next, and last a usual other name."""
    names = [" ".join(clean(cell).split()) or f"column {place}" for place, cell in enumerate(cells, 1)]
    folded = [fold(name) for name in names]
    chosen = {fold(name): role for name, role in chosen.items()}
    roles = [chosen.get(name, "") for name in folded]
    for role in SINGLE_ROLES:
        for candidate in [role, *_OTHER_NAMES.get(role, [])]:
            if role not in roles and candidate in folded and not roles[folded.index(candidate)]:
                roles[folded.index(candidate)] = role
    # Beside a text, or an id and its labels, a file's name is metadata like any other.
    if not ({"text", FILE} & set(roles) or ("id" in roles and _has_labels(names, roles))):
        places = (folded.index(name) for name in _FILE_NAMES if name in folded)
        if (place := next((place for place in places if not roles[place]), None)) is not None:
            roles[place] = FILE
    return [_column(name, role) for name, role in zip(names, roles, strict=True)]


def _has_labels(names: Sequence[str], roles: Sequence[str]) -> bool:
    return bool({LABELS, DIMENSION} & set(roles)) or any(map(_DIMENSION.fullmatch, names))


def own_name(name: str) -> str:
    """The name of a metadata field that an export could not take for one of its own columns."""
    reserved = fold(name) in SINGLE_ROLES or any(p.fullmatch(name) for p in (_DIMENSION, _DERIVED, _ABOUT))
    return f"original_{name}" if reserved else name


def _column(name: str, role: str) -> Column:
    dimension = _DIMENSION.fullmatch(name)
    if role == ANSWER or (not role and _ABOUT.fullmatch(name)):
        kind, colon, dimension_name = name.partition(":")
        return Column(name, ANSWER, kind.lower() + colon + dimension_name)
    role = role or (DIMENSION if dimension else IGNORE if _DERIVED.fullmatch(name) else METADATA)
    if role == DIMENSION:
        return Column(name, role, dimension[1] if dimension else name)
    return Column(name, role, own_name(name) if role == METADATA else role)


def describes_documents(columns: Sequence[Column], beside_documents: bool) -> bool:
    """Whether a table has no texts, and gives the metadata of documents that it names."""
    roles = {column.role for column in columns}
    if roles & {"text", "coder"} or ("id" in roles and roles & {LABELS, DIMENSION}):
        return False
    return FILE in roles or ("title" in roles and (beside_documents or not roles & {LABELS, DIMENSION}))


def check_columns(columns: Sequence[Column], needs_text: bool) -> None:
    roles = [column.role for column in columns]
    seen: dict[object, Column] = {}
    for column in columns:
        for meaning in fold(column.name), (column.role, fold(column.field)):
            if column.role != IGNORE and seen.setdefault(meaning, column) is not column:
                raise Refusal(
                    _("The columns “%(first)s” and “%(second)s” would hold the same thing. Rename one.")
                    % {"first": seen[meaning].name, "second": column.name}
                )
    if needs_text and "text" not in roles and not ("id" in roles and {LABELS, DIMENSION} & set(roles)):
        raise Refusal(
            _("No column is named “text”. Say which one holds the text (--column NAME=text): %s")
            % ", ".join(column.name[:40] for column in columns[:20])
        )
