"""The first half of an import, which writes no unit: read every file, and work out what is new."""

from collections import Counter
from dataclasses import replace

from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from annotation.corpus import metadata
from annotation.corpus.documents import Text
from annotation.corpus.models import Import, Original
from annotation.corpus.readers import read_text
from annotation.corpus.text import fold
from annotation.exchange import batches, papers
from annotation.exchange.attribution import Attribution, stamped_codebook
from annotation.exchange.descriptions import Directory
from annotation.exchange.label_matching import codebook_for
from annotation.exchange.lines import refusals_in_row, refusals_naming
from annotation.exchange.options import Options
from annotation.exchange.reading import Reading, Row
from annotation.exchange.recognition import Recogniser
from policyhub.core.database import chunks, update_rows, writing
from policyhub.core.errors import Refusal
from policyhub.core.jobs.run import Run

ROWS_NAMED = 10


class Gathering:
    def __init__(self, run: Run, batch: Import, options: Options) -> None:
        self._run = run
        self._batch = batch
        self.options = options
        self.readings: dict[Original, Reading] = {}
        self.counts: Counter[str] = Counter()
        self.notes: list[str] = []
        self._pages: dict[str, dict[str, str]] = {}  # the metadata of web pages, by address

    def gather(self) -> Recogniser:
        self._read_files()
        if stamped := stamped_codebook(self._batch.project, list(self.readings.values())):
            self.options = replace(self.options, codebook=stamped.name, new_codebook="", split=False)
        has_labels = stamped or any(row.labels for each in self.readings.values() for row in each.rows)
        codebook = codebook_for(self._batch.project, self.options) if has_labels else None
        labels_documents = codebook is not None and codebook.scope == Codebook.Scope.DOCUMENTS
        if not labels_documents:
            self._keep_labels_as_metadata()

        self._run.progress(0.2, _("Checking the rows"))
        recogniser = Recogniser(self._batch.project, self.options.split, labels_documents)
        for original, reading in self.readings.items():
            if not reading.describes:
                recogniser.take(original, reading)
        self._attribute(codebook)
        documents = self._read_split_rows(recogniser.new_texts)
        self._take_descriptions(recogniser)
        self._complete(documents)
        self.counts.update(recogniser.counts, completed=len(recogniser.missing_fields))
        return recogniser

    def _read_files(self) -> None:
        originals = list(self._batch.originals.order_by("pk"))
        beside_documents = batches.has_documents(original.name for original in originals)
        with_attachments = {original.fields.get("attachment_of") for original in originals} - {None}
        for index, original in enumerate(originals):
            self._run.progress(0.2 * index / len(originals), _("Reading the files"))
            if not original.file:
                continue
            reading = Reading(original.name, beside_documents)
            reading.read(batches.content_of(original), self.options)
            original.problem = reading.problem
            if reading.handed_down is not None and original.fields.get("url") in with_attachments:
                self._pages[original.fields["url"]], original.problem = reading.handed_down, ""
            elif not reading.problem:
                self.readings[original] = reading
                if reading.is_document:
                    reading.rows[0].fields |= original.fields
        self._note_problems(originals)
        if (left_out := [each for each in originals if each.problem]) and all(
            reading.describes for reading in self.readings.values()
        ):
            raise batches.refusal_of(left_out)
        found = {fold(column.name) for reading in self.readings.values() for column in reading.columns}
        if unknown := [name for name in self.options.columns if fold(name) not in found]:
            raise Refusal(_("No file has a column named “%s”.") % unknown[0])

    def _attribute(self, codebook: Codebook | None) -> None:
        attribution = Attribution(self._batch.project, codebook, self.options)
        for reading in self.readings.values():
            attribution.take(reading)
        self.counts.update(attribution.counts)
        if attribution.kept_apart:
            message = _("Coders who are kept apart from the members of the same name: %s.")
            self.notes.append(message % ", ".join(sorted(attribution.kept_apart)))

    def _note_problems(self, originals: list[Original]) -> None:
        with writing():
            update_rows(Original, {original.pk: {"problem": original.problem} for original in originals})
        self.counts["left_out"] += sum(bool(original.problem) for original in originals)

    def _keep_labels_as_metadata(self) -> None:
        """A document's label is not true of each of its passages."""
        for reading in self.readings.values():
            for row in reading.rows if self.options.split or reading.describes else ():
                self.counts["document_labels"] += bool(row.labels)
                row.fields |= {f"document_labels {name}".strip(): cell for name, cell in row.labels.items()}
                row.labels = {}

    def _read_split_rows(self, new_texts: dict[str, Text]) -> list[Text]:
        """Returns all the new documents that are to be split, from files and from rows."""
        rows = [
            (reading, row) for reading in self.readings.values() for row in reading.rows if self.options.split
        ]
        for index, (reading, row) in enumerate(rows):
            self._run.progress(0.2 + 0.1 * index / len(rows), _("Reading titles, dates and issuers"))
            if (text := new_texts.get(row.key)) and not text.source:
                with refusals_naming(reading.name), refusals_in_row(row.number):
                    text.source = read_text(text.text)
                given = papers.given(text.fields)
                text.fields.update(papers.of_text(text.source) | given)
                text.given.update(given)
        return [text for text in new_texts.values() if text.source]

    def _take_descriptions(self, recogniser: Recogniser) -> None:
        """A table's values go before those read from the documents."""
        tables = {original: reading for original, reading in self.readings.items() if reading.describes}
        if not tables:
            return
        brought: list[Row] = [
            row
            for reading in self.readings.values()
            if reading.is_document or (self.options.split and not reading.describes)
            for row in reading.rows
        ]
        directory = Directory(self._batch.project, brought)
        for original, reading in tables.items():
            try:
                unmatched = directory.match(reading)
            except Refusal as refusal:
                if not brought:
                    raise Refusal(f"{reading.name}: {refusal}") from refusal
                original.problem = str(refusal)  # it may be an annex, and can follow on its own
                self._note_problems([original])
                del self.readings[original]
                continue
            if unmatched:
                rows = ", ".join(map(str, unmatched[:ROWS_NAMED])) + " …" * (len(unmatched) > ROWS_NAMED)
                message = _("%(file)s: rows that name no document, or several: %(count)d (%(rows)s).")
                self.notes.append(message % {"file": reading.name, "count": len(unmatched), "rows": rows})
            for row in reading.rows:
                row.fields = papers.given(row.fields)
                if text := recogniser.new_texts.get(row.key):
                    text.fields.update(row.fields)
                    text.given.update(row.fields)
                    self.counts["described"] += 1
            recogniser.take(original, reading)

    def _complete(self, documents: list[Text]) -> None:
        files = [reading.rows[0].fields for reading in self.readings.values() if reading.is_document]
        pages = self._pages | {fields["url"]: fields for fields in files if "url" in fields}
        earlier = {fields["attachment_of"] for fields in files if "attachment_of" in fields} - pages.keys()
        for urls in chunks(earlier, 500):
            stored = self._batch.project.documents.visible().filter(fields__url__in=urls)
            pages |= {fields["url"]: fields for fields in map(metadata.of_document, stored)}
        columns = {column.field for reading in self.readings.values() for column in reading.columns}
        for text in documents:
            papers.inherit(text.fields, pages.get(text.fields.get("attachment_of", ""), {}))
            papers.complete(text.fields, columns)
