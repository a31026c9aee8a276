"""Which row of a table is its header, and what each column holds."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotation.corpus.text import clean, fold
from policyhub.core.errors import Refusal

LABELS, DIMENSION, METADATA, IGNORE = "labels", "dimension", "metadata", "ignore"
ROLES = {
    "text": gettext_lazy("Text"),
    "id": gettext_lazy("ID"),
    LABELS: gettext_lazy("Labels"),
    DIMENSION: gettext_lazy("Labels of a further dimension"),
    "coder": gettext_lazy("Coder"),
    "document": gettext_lazy("Document"),
    "headings": gettext_lazy("Headings"),
    "title": gettext_lazy("Title"),
    "date": gettext_lazy("Date"),
    "region": gettext_lazy("Region"),
    "issuer": gettext_lazy("Issuer"),
    "source": gettext_lazy("Source"),
    METADATA: gettext_lazy("Other metadata"),
    IGNORE: gettext_lazy("Left out"),
}
# A table has at most one column in each of these.
SINGLE_ROLES = ROLES.keys() - {DIMENSION, METADATA, IGNORE}
_OTHER_NAMES = {
    "text": ["正文", "文本", "内容", "content", "body"],
    LABELS: ["label", "标签"],
    "coder": ["编码员", "标注员"],
    "title": ["标题"],
    "date": [
        "发文日期",
        "成文日期",
        "发布日期",
        "发文时间",
        "成文时间",
        "发布时间",
        "日期",
        "时间",
        "year",
        "年份",
    ],
    "region": ["地区", "省份"],
    "issuer": ["发文机关", "发文机构", "发布机构"],
    "source": ["来源"],
}
_KNOWN_NAMES = SINGLE_ROLES | {name for names in _OTHER_NAMES.values() for name in names}
_DIMENSION = re.compile(r"labels\s*[:：]\s*(\S.*)", re.IGNORECASE)
# What an export works out, and so is not read back.
_DERIVED = re.compile(r"(predicted|main_label)(:.+)?|probability:.+|unit_number")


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
    return [_column(name, role) for name, role in zip(names, roles, strict=True)]


def _column(name: str, role: str) -> Column:
    dimension = _DIMENSION.fullmatch(name)
    role = role or (DIMENSION if dimension else IGNORE if _DERIVED.fullmatch(name) else METADATA)
    if role == DIMENSION:
        return Column(name, role, dimension[1] if dimension else name)
    if role == METADATA:
        # Under its own name it would be taken for the real thing in an export.
        reserved = fold(name) in SINGLE_ROLES or dimension or _DERIVED.fullmatch(name)
        return Column(name, role, f"original_{name}" if reserved else name)
    return Column(name, role, role)


def check_columns(columns: Sequence[Column]) -> None:
    roles = [column.role for column in columns]
    seen: dict[object, Column] = {}
    for column in columns:
        for meaning in fold(column.name), (column.role, fold(column.field)):
            if column.role != IGNORE and seen.setdefault(meaning, column) is not column:
                raise Refusal(
                    _("The columns “%(first)s” and “%(second)s” would hold the same thing. Rename one.")
                    % {"first": seen[meaning].name, "second": column.name}
                )
    if "text" not in roles and not ("id" in roles and {LABELS, DIMENSION} & set(roles)):
        raise Refusal(
            _("No column is named “text”. Say which one holds the text (--column NAME=text): %s")
            % ", ".join(column.name[:40] for column in columns[:20])
        )
