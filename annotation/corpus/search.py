"""Finding units and documents by their words and metadata, alike on SQLite and PostgreSQL.

Words are matched with LIKE: a full-text or trigram index would miss two-character Chinese words.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from django.db.models import Exists, Expression, F, Func, Model, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Coalesce

from annotation.corpus.models import STANDARD_FIELDS, Unit

Rows = TypeVar("Rows", bound=QuerySet[Any])

_SPACE_BESIDE_CHINESE = re.compile(r" (?:(?=[\u2e80-\u9fff])|(?<=[\u2e80-\u9fff] ))")
_COMMON_MARKS = [(mark, unicodedata.normalize("NFKC", mark)) for mark in "，；：（）％\u3000"]
_TERM = re.compile(r'(?P<unwanted>-)?(?:["“](?P<phrase>[^"“”]+)["”]|(?P<word>\S+))')
_EXACT = re.compile(r'["“](.*)["”]')


def searchable(text: str, headings: Iterable[str] = ()) -> str:
    """Without letter case, width, or the spaces and line ends that stray into Chinese."""
    words = "\n".join([" ".join(_narrow(part).casefold().split()) for part in (*headings, text)])
    return _SPACE_BESIDE_CHINESE.sub("", words) if " " in words else words


def _narrow(text: str) -> str:
    """NFKC. Once these marks are gone, most Chinese passes its quick check, which is ten times as fast."""
    for wide, narrow in _COMMON_MARKS:
        text = text.replace(wide, narrow)
    return unicodedata.normalize("NFKC", text)


@dataclass(frozen=True)
class Term:
    alternatives: tuple[str, ...]
    wanted: bool


def read_terms(query: str) -> list[Term]:
    """All terms must hold. One is a word, a "quoted phrase" or either|or; a minus before it negates it."""
    terms = []
    for match in _TERM.finditer(re.sub(r"\s*[|｜]\s*", "|", query)):
        written = [match["phrase"]] if match["phrase"] else match["word"].split("|")
        if alternatives := tuple(filter(None, map(searchable, written))):
            terms.append(Term(alternatives, not match["unwanted"]))
    return terms


def holds(terms: Sequence[Term], words: str) -> bool:
    """For `searchable` words that are at hand."""
    return all(any(each in words for each in term.alternatives) == term.wanted for term in terms)


def has_words(terms: Sequence[Term]) -> Q:
    condition = Q()
    for term in terms:
        found = Q(*(("search_text__words__contains", words) for words in term.alternatives), _connector=Q.OR)
        condition &= found if term.wanted else ~found
    return condition


def documents_with_words(terms: Sequence[Term]) -> Q:
    """In the text, or in the title, which a table may give apart from it."""
    condition = Q()
    for term in terms:
        wholes = Unit.objects.filter(document=OuterRef("pk"), is_whole=True, replaced=False)
        titled = Q(*(("title__icontains", words) for words in term.alternatives), _connector=Q.OR)
        found = titled | Q(Exists(wholes.filter(has_words([Term(term.alternatives, True)]))))
        condition &= found if term.wanted else ~found
    return condition


class _JsonValue(Func):
    """One key's value. Django's own lookups take a name such as 2020 for a place in a list."""

    output_field = TextField()
    template, arg_joiner = "(%(expressions)s::text)", " ->> "

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "(SELECT value FROM json_each(%(expressions)s)"
        return self.as_sql(compiler, connection, template=template, arg_joiner=") WHERE key = ")


def value_of(model: type[Model], name: str) -> Expression:
    document = "document__" if model is Unit else ""
    if name in STANDARD_FIELDS:
        shared: Expression | F = F(document + ("key" if name == "document" else name))
    else:
        shared = _JsonValue(f"{document}fields", Value(name))
    own = [_JsonValue("fields", Value(name))] if model is Unit else []
    return Coalesce(*own, shared, Value(""), output_field=TextField())


def with_value(rows: Rows, name: str, value: str) -> Rows:
    """Units or documents whose field contains the value, equals a "quoted" one, or lacks an empty one."""
    rows = rows.alias(found=value_of(rows.model, name))
    if exact := _EXACT.fullmatch(value):
        if name == "issuer":  # one of several
            return rows.filter(found__iregex=rf"(^|\|){re.escape(exact[1])}(\||$)")
        return rows.filter(found__iexact=exact[1])
    return rows.filter(found__icontains=value) if value else rows.filter(found="")


def dated(rows: Rows, first: str, last: str) -> Rows:
    """Between two ISO dates, either of which may be empty. A bare year is inside if any day of it is."""
    rows = rows.alias(day=value_of(rows.model, "date")).exclude(day="")
    if first:
        rows = rows.filter(Q(day__gte=first) | Q(day__in=[first[:4], first[:7]]))
    return rows.filter(day__lte=f"{last}-99") if last else rows
