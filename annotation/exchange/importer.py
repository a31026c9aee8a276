"""One attempt at an import: check every row, write it all hidden, then show it in one transaction."""

from collections import Counter
from functools import cache, partial
from typing import NamedTuple

from django.utils.translation import gettext as _

from annotation.codebooks.lookup import find_codebook
from annotation.codebooks.models import Codebook
from annotation.coding import finals, items, sample
from annotation.coding.items import in_batches
from annotation.coding.models import Item
from annotation.corpus.documents import DocumentWriter, Text
from annotation.corpus.models import VISIBLE, Import, Original, Unit
from annotation.exchange import batches, judgements
from annotation.exchange.label_matching import LabelMatcher
from annotation.exchange.reading import Reading, Row, refusals_naming
from annotation.exchange.tables import refuse_row
from policyhub.core.database import chunks, writing
from policyhub.core.errors import Refusal
from policyhub.core.jobs.run import Run

DOCUMENTS_PER_BATCH = 10  # each one that is split brings dozens of units


class Known(NamedTuple):
    text: str
    is_passage: bool
    is_whole: bool


class Importer:
    def __init__(self, run: Run, batch: Import) -> None:
        self.run = run
        self.batch = batch
        self.options = batches.options_of(batch)
        self.readings: dict[Original, Reading] = {}
        self.counts: Counter[str] = Counter()

    def write(self) -> Counter[str]:
        self._read_files()
        has_labels = any(row.labels for reading in self.readings.values() for row in reading.rows)
        codebook = find_codebook(self.batch.project, self.options.codebook) if has_labels else None
        whole_documents = codebook is not None and codebook.scope == Codebook.Scope.DOCUMENTS
        if self.options.split and not whole_documents:
            self._keep_labels_as_metadata()
            has_labels = False
        texts = self._new_texts(whole_documents)
        matcher = LabelMatcher(self.batch, list(self.readings.values()), self.options) if has_labels else None

        documents = self._write_documents(texts)
        if matcher:
            items.fill_queue(self.run, matcher.codebook, (0.5, 0.5))
        codebooks = list(self.batch.project.codebooks.all())
        draws = {each: items.write_draw(self.run, each, self.batch, (0.5, 0.65)) for each in codebooks}
        if matcher:
            self._write_labels(matcher)
        samples = self._declared_samples(matcher) if self.options.random_sample else []

        self.run.progress(0.9, _("Finishing"))
        with writing():
            for each, draw in draws.items():
                sample.show_draws(each, [draw])
            if matcher:
                matcher.publish()
                for sampled, others in samples:
                    sample.declare(matcher.codebook, self.batch, sampled, others)
            for unit_ids in chunks(documents.replaced_unit_ids, 500):
                Unit.objects.filter(pk__in=unit_ids).update(retired=True)
            Import.objects.filter(pk=self.batch.pk).update(state=Import.State.SHOWN)
        self.counts["units"] = self.batch.units.filter(is_passage=True).count()
        return self.counts

    def _read_files(self) -> None:
        originals = list(self.batch.originals.order_by("pk"))
        for index, original in enumerate(originals):
            self.run.progress(0.1 * index / len(originals), _("Reading the files"))
            self.readings[original] = Reading(original.name)
            self.readings[original].read(batches.content_of(original), self.options)

    def _keep_labels_as_metadata(self) -> None:
        """A document's label is not true of each of its passages."""
        for reading in self.readings.values():
            for row in reading.rows:
                self.counts["document_labels"] += bool(row.labels)
                row.fields |= {f"document_labels {name}".strip(): cell for name, cell in row.labels.items()}
                row.labels = {}

    def _new_texts(self, whole_documents: bool) -> list[Text]:
        self.run.progress(0.1, _("Checking the rows"))
        known, texts = self._known_units(), []
        earlier_keys = set(known)
        for original, reading in self.readings.items():
            split = self.options.split or reading.is_document
            with refusals_naming(reading.name):
                for row in reading.rows:
                    if row.key not in known and row.text is not None:
                        known[row.key] = Known(row.text, not split, split or "document" not in row.fields)
                        texts.append(Text(row.key, row.text, row.fields, row.headings, split, original.pk))
                    self.counts["known"] += row.key in earlier_keys and not row.coder
                    if cause := _misfit(row, known.get(row.key), whole_documents):
                        raise refuse_row(row.number, cause % row.key[:60])
        return texts

    def _known_units(self) -> dict[str, Known]:
        units = Unit.objects.current().filter(project=self.batch.project)
        keys = (
            {row.key for reading in self.readings.values() for row in reading.rows} if units.exists() else ()
        )
        return {
            key: Known(*values)
            for chunk in chunks(keys, 500)
            for key, *values in units.filter(key__in=chunk).values_list("key", *Known._fields)
        }

    def _write_documents(self, texts: list[Text]) -> DocumentWriter:
        writer = DocumentWriter(self.batch, texts)
        size = DOCUMENTS_PER_BATCH if any(text.split for text in texts) else items.BATCH_SIZE
        for chunk in in_batches(self.run, texts, _("Storing the units"), (0.1, 0.45), size):
            writer.write(chunk)
        for keys in in_batches(self.run, writer.group_keys, _("Storing the units"), (0.45, 0.5), 50):
            writer.finish(keys)
        return writer

    def _item_ids(self, codebook: Codebook, rows: list[Row]) -> dict[str, int]:
        item_ids: dict[str, int] = {}
        for keys in chunks({row.key for row in rows}, 500):
            units = Unit.objects.filter(project=self.batch.project, key__in=keys, retired=False)
            item_ids.update(
                Item.objects.filter(unit__in=units, codebook=codebook).values_list("unit__key", "pk")
            )
        return item_ids

    def _write_labels(self, matcher: LabelMatcher) -> None:
        account = cache(partial(judgements.coder_account, self.batch.project))
        new_items = Item.objects.filter(codebook=matcher.codebook, unit__batch=self.batch)
        new_item_ids = set(new_items.values_list("pk", flat=True))
        rows = [row for reading in self.readings.values() for row in reading.rows if row.labels]
        for chunk in in_batches(self.run, rows, _("Storing the labels"), (0.65, 0.9)):
            ids = self._item_ids(matcher.codebook, chunk)
            decisions = [(ids[row.key], matcher.choice(row)) for row in chunk if not row.coder]
            answers = [
                (ids[row.key], account(row.coder).pk, matcher.choice(row)) for row in chunk if row.coder
            ]
            # Older units are on view, so their final answers wait until the import is shown.
            hidden = list(new_item_ids.intersection(ids.values()))
            with writing():
                self.counts.update(judgements.write_decisions(self.batch, matcher.scheme, decisions))
                self.counts.update(judgements.write_answers(self.batch, matcher.scheme, answers))
                self.counts["changes"] += finals.settle(matcher.scheme, hidden, including=self.batch)

    def _declared_samples(self, matcher: LabelMatcher | None) -> list[tuple[list[int], list[int]]]:
        """For each file, the items of its labelled rows and of its other rows."""
        if matcher is None:
            raise Refusal(_("A random sample needs labelled rows, and there are none."))
        declared_before = Original.objects.filter(
            batch__draws__codebook=matcher.codebook,
            batch__state__in=VISIBLE,
            batch__options__random_sample=True,
        )
        samples = []
        for original, reading in self.readings.items():
            item_ids = self._item_ids(matcher.codebook, reading.rows)
            sampled = {item_ids[row.key] for row in reading.rows if row.labels}
            if sampled and not declared_before.filter(digest=original.digest).exists():
                samples.append((list(sampled), list(set(item_ids.values()) - sampled)))
                self.counts["sampled"] += len(sampled)
        return samples


def _misfit(row: Row, unit: Known | None, whole_documents: bool) -> str:
    """Why the row cannot belong to the unit that has its id, with %s for the id; or nothing."""
    if unit is None:
        return _("no unit has the id “%s”. Import the texts first.")
    if row.text not in (None, unit.text):
        return _("the id “%s” already belongs to another text. Give this row a new id.")
    if row.labels and whole_documents and not unit.is_whole:
        return _("“%s” is a passage, but the codebook labels whole documents.")
    if row.labels and not whole_documents and not unit.is_passage:
        return _("“%s” is a whole document, but the codebook labels passages.")
    return ""
