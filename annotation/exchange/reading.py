"""Reading one file into checked rows. Nothing here touches a project."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice

from django.utils.translation import gettext as _

from annotation.codebooks import paths
from annotation.codebooks.scheme import Choice
from annotation.corpus import dates, readers
from annotation.corpus.segmenter import Source
from annotation.corpus.text import clean, fold
from annotation.exchange import papers, peers, separators, stamps, tables
from annotation.exchange.columns import (
    ANSWER,
    DIMENSION,
    IGNORE,
    LABELS,
    VAGUE_NAMES,
    Column,
    check_columns,
    describes_documents,
    read_header,
)
from annotation.exchange.lines import Line, Merged, refusals_naming, refuse_row
from annotation.exchange.options import Options
from annotation.exchange.tables import Table
from policyhub.core.errors import Refusal

MAX_ROWS = 2_000_000
MAX_NAME_LENGTH = 150  # of a coder
MAIN = ""  # stands for the dimension of the plain `labels` column


@dataclass(slots=True)
class Row:
    number: int
    key: str
    text: str | None  # None in a table of labels alone
    fields: dict[str, str]
    headings: list[str] = field(default_factory=list)
    coder: str = ""
    labels: dict[str, str] = field(default_factory=dict)  # cells that are not empty, by dimension name
    source: Source | None = None  # of a document that is to be split
    about: dict[str, str] | None = None  # what an export tells beside the answer, by column name
    digest: int = 0  # of its label cells as they stand in the file, if it has a stamp
    others: Sequence["Row"] = ()  # the first answer, the repeat and the decision that it tells of
    is_first: bool = False  # it is a coder's first answer, and so never a change
    # Found by `attribution`:
    stamp: stamps.Stamp | None = None
    account: int | None = None
    choice: Choice | None = None

    def with_others(self) -> list["Row"]:
        return sorted([self, *self.others], key=lambda row: not row.is_first) if self.others else [self]


@dataclass
class Reading:
    """A file's columns and rows, as far as reading it got."""

    name: str
    beside_documents: bool = False  # the import has document files too
    is_document: bool = False
    tool: str = ""  # the other tool that wrote it
    describes: bool = False  # its rows are the metadata of documents
    problem: str = ""  # why it is left out, which stops no other file
    handed_down: dict[str, str] | None = None  # the metadata of a page that only points to attachments
    columns: list[Column] = field(default_factory=list)
    examples: dict[str, list[str]] = field(default_factory=dict)  # the first cells, by column name
    rows: list[Row] = field(default_factory=list)
    rows_without_id: list[Row] = field(default_factory=list)

    @property
    def is_offline_workbook(self) -> bool:
        return [column.name for column in self.columns if column.role == ANSWER] == [stamps.COLUMN]

    def read(self, data: bytes, options: Options, limit: int = MAX_ROWS + 1) -> None:
        with refusals_naming(self.name):
            try:
                if tables.is_table(self.name, data, options):
                    self._read_table(data, options, limit)
                else:
                    self.is_document = True
                    self.rows = [_document_row(self.name, data, options.encoding)]
            except Refusal as refusal:
                if not (self.is_document or self._may_be_annex(options)):
                    raise
                self.rows, self.problem = [], str(refusal)
                if isinstance(refusal, readers.OnlyAttachments):
                    self.handed_down = papers.of_text(refusal.source)

    def _may_be_annex(self, options: Options) -> bool:
        """Downloads hold lists and forms among their documents, and those must stop nothing."""
        chosen = set(map(fold, options.columns))
        has_units = not self.describes and any(
            column.role in (LABELS, DIMENSION)
            or (column.role == "text" and fold(column.name) not in VAGUE_NAMES - chosen)
            for column in self.columns
        )
        return self.beside_documents and tables.is_table_name(self.name) and not has_units

    def _read_table(self, data: bytes, options: Options, limit: int) -> None:
        table = peers.translated(self.name, tables.read_table(self.name, data, options, limit), options)
        if table.tool:  # its names are escaped already, so no mark in them is to be taken for a level
            self.tool, options = table.tool, replace(options, level_separator=options.level_separator or ">")
        elif self.beside_documents and self.name.lower().endswith(".json"):
            raise Refusal(
                _("This table is taken for an annex. If it holds units, import it without the documents.")
            )
        self.columns = read_header(table.header, table.roles | options.columns)
        lines = list(islice(table.lines, limit))
        for place, column in enumerate(self.columns):
            first_cells = (cell for _number, cells in lines[:50] for cell in cells[place : place + 1])
            self.examples[column.name] = list(islice(filter(str.strip, first_cells), 2))
        if table.problem:
            raise Refusal(table.problem)
        self.describes = describes_documents(self.columns, self.beside_documents)
        if not self.describes and self._may_be_annex(options):
            raise Refusal(
                _("This table is taken for an annex. If it holds units, import it without the documents.")
            )
        check_columns(self.columns, needs_text=not self.describes)
        if len(lines) > MAX_ROWS:
            raise Refusal(_("The file has more than %d rows, which is the limit. Divide it.") % MAX_ROWS)
        self.rows = list(_rows(table, self.columns, lines, self.describes))
        if not self.rows:
            raise Refusal(_("The file has a header, but no rows."))
        _read_dates(self.rows, options.date_order, whole_file=len(lines) != limit)
        _read_labels([each for row in self.rows for each in row.with_others()], options)
        if self.describes:
            return
        self.rows_without_id = [row for row in self.rows if not row.key]
        # The texts alone, so that the file stays known when it is labelled, or its columns are read anew.
        self._give_keys(row.text or "" for row in self.rows)
        _refuse_repeated_ids(self.rows)

    def key_by_metadata_too(self) -> None:
        self._give_keys(f"{row.text}\0{sorted(row.fields.items())}" for row in self.rows)

    def _give_keys(self, content: Iterable[str]) -> None:
        digest = _digest(content) if self.rows_without_id else ""
        for place, row in enumerate(self.rows_without_id, 1):
            if row.coder:
                raise refuse_row(row.number, _("a coder's answer needs the id of its unit."))
            row.key = f"{digest}-{place}"


def _document_row(name: str, data: bytes, encoding: str) -> Row:
    if not name.lower().endswith(readers.SUFFIXES):
        raise Refusal(
            _(
                "This kind of file cannot be read. Save a document as DOCX, PDF, HTML, Markdown or TXT; "
                "a table as CSV, TSV, XLSX or JSON Lines (.jsonl); and an archive as ZIP."
            )
        )
    source = readers.read_document(name, data, encoding)
    return Row(1, _digest([source.text]), source.text, papers.of_text(source) | {"file": name}, source=source)


def _rows(table: Table, columns: list[Column], lines: list[Line], describes: bool) -> Iterator[Row]:
    named_width = max(place for place, name in enumerate(table.header, 1) if name.strip())
    has_text = any(column.role == "text" for column in columns)
    for number, cells in lines:
        if cells == table.header:  # files that were joined end to end
            continue
        try:
            too_few = table.fixed_width and len(cells) < named_width
            if too_few or any(map(str.strip, cells[len(columns) :])):
                raise Refusal(
                    _(
                        "the header has %(header)d columns, and this row %(row)d. A cell that holds the "
                        "separator or a line break must be in quotes."
                    )
                    % {"header": named_width, "row": len(cells)}
                )
            row = Row(number, "", None, {})
            for column, cell in zip(columns, cells, strict=False):
                if column.role == "text" and isinstance(cell, Merged):
                    raise Refusal(_("the text is merged with the row above. Give each unit one row."))
                if not (cell and column.role != IGNORE and (cell := clean(cell))):
                    continue
                if column.role not in (LABELS, DIMENSION):
                    _put(row, column, cell)
                else:
                    row.labels[MAIN if column.role == LABELS else column.field] = cell
            if not (describes or (row.text if has_text else row.key)):
                raise Refusal(_("the text is empty.") if has_text else _("the id is empty."))
        except Refusal as refusal:
            raise refuse_row(number, refusal) from refusal
        if row.about:
            _read_about(row, row.about)
        yield row


def _read_about(row: Row, about: dict[str, str]) -> None:
    if stamps.COLUMN in about:
        row.digest = stamps.digest(row.labels)
        row.labels = {name: cell.replace("\n", "|") for name, cell in row.labels.items()}
    told: dict[str, dict[str, str]] = {}
    for column, cell in about.items():
        kind, _colon, dimension = column.partition(":")
        if kind.endswith("_labels") and row.coder:
            told.setdefault(kind, {})[dimension] = cell
    others = []
    if first := told.get("first_labels"):
        others.append(replace(row, labels=row.labels | first, is_first=True))
        row.about = about | {"answer_time": about.get("answer_changed", ""), "answer_seconds": ""}
    if about.get("answer_suggested") == "later":
        row.about = {**(row.about or {}), "answer_suggested": "yes"}
    if repeat := told.get("repeat_labels"):
        others.append(replace(row, labels=repeat, about={"answer_reason": "repeat"}))
    if settled := told.get("settled_labels"):
        others.append(replace(row, labels=settled, coder="", about=None))
    row.others = others


def _read_labels(rows: list[Row], options: Options) -> None:
    """Rewrite the label cells with | and >, and drop those that name no label."""
    unlisted = {cell: separators.unlisted(cell) for cell in {c for row in rows for c in row.labels.values()}}
    between_levels = options.level_separator or separators.level_separator_of(unlisted.values())

    @cache
    def read(cell: str) -> str:
        cell = separators.rewritten(unlisted[cell], options.label_separator, between_levels)
        return "" if paths.parse_cell(cell) is None else cell

    for row in rows if unlisted else ():
        try:
            row.labels = {name: written for name, cell in row.labels.items() if (written := read(cell))}
        except Refusal as refusal:
            raise refuse_row(row.number, refusal) from refusal


def _put(row: Row, column: Column, cell: str) -> None:
    match column.role:
        case "text":
            if len(cell) > (limit := readers.MAX_TEXT_LENGTH):
                raise Refusal(_("the text has more than %d characters, which is the limit.") % limit)
            row.text = cell
        case "id":
            row.key = cell
        case "coder":
            row.coder = cell
            if len(cell) > MAX_NAME_LENGTH:
                raise Refusal(_("the coder's name is too long."))
        case "answer":
            row.about = row.about or {}
            row.about[column.field] = cell
        case "headings":
            row.headings = [heading for path in paths.split_paths(cell) for heading in path if heading]
        case _:
            row.fields[column.field] = cell


def _read_dates(rows: list[Row], order: dates.Order | None, whole_file: bool) -> None:
    dated = [row for row in rows if "date" in row.fields]
    spellings = {row.fields["date"] for row in dated}
    shown = set(map(dates.order_shown_by, spellings)) - {None}
    if order is None and len(shown) == 1:
        order = shown.pop()
    read = cache(dates.read_date)
    for row in dated:
        written = row.fields.pop("date")
        try:
            if date := read(written, order):
                row.fields["date"] = date
        except dates.AmbiguousDate as error:
            if whole_file:  # otherwise a later row may settle it
                cause = _("“%s” could have the day or the month first. Say which (--date-order).")
                raise refuse_row(row.number, cause % written) from error
        except ValueError as error:
            cause = _("“%s” is not a date. Write it as 2024-01-31, 2024-01 or 2024, or leave it empty.")
            raise refuse_row(row.number, cause % written[:60]) from error


def _refuse_repeated_ids(rows: list[Row]) -> None:
    first_row: dict[tuple[str, str], int] = {}
    for row in rows:
        earlier = first_row.setdefault((row.key, row.coder), row.number)
        if earlier != row.number:
            cause = _("the id “%(id)s” is in row %(row)d too.") % {"id": row.key[:60], "row": earlier}
            raise refuse_row(row.number, cause)


def _digest(parts: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.encode() + b"\0")
    # The letter keeps a spreadsheet from taking an id such as 12e345 for a number.
    return f"t{digest.hexdigest()[:12]}"
