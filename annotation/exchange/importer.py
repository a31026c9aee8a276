"""One attempt at an import: check every row, write it all hidden, then show it in one transaction."""

from collections import Counter
from functools import cache, partial

from django.utils.translation import gettext as _

from annotation.codebooks.lookup import find_codebook
from annotation.codebooks.models import Codebook
from annotation.coding import finals, items, sample
from annotation.coding.items import in_batches
from annotation.coding.models import Item
from annotation.corpus import metadata
from annotation.corpus.documents import DocumentWriter, Text
from annotation.corpus.models import VISIBLE, Import, Original, Unit
from annotation.corpus.text import fold
from annotation.exchange import batches, judgements
from annotation.exchange.label_matching import LabelMatcher
from annotation.exchange.reading import Reading, Row
from annotation.exchange.recognition import Recogniser
from policyhub.core.database import chunks, writing
from policyhub.core.errors import Refusal
from policyhub.core.jobs.run import Run

DOCUMENTS_PER_BATCH = 10  # each one that is split brings dozens of units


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
        recogniser = self._recognise_rows(whole_documents)
        matcher = LabelMatcher(self.batch, list(self.readings.values()), self.options) if has_labels else None

        documents = self._write_documents(recogniser.new_texts)
        if matcher:
            items.fill_queue(self.run, matcher.codebook, (0.5, 0.5))
        codebooks = list(self.batch.project.codebooks.all())
        draws = {each: items.write_draw(self.run, each, self.batch, (0.5, 0.65)) for each in codebooks}
        if matcher:
            self._write_labels(matcher)
            self.counts["labels"] = matcher.labels_added
        samples = self._declared_samples(matcher) if self.options.random_sample else []

        self.run.progress(0.9, _("Finishing"))
        with writing():
            for each, draw in draws.items():
                sample.show_draws(each, [draw])
            if matcher:
                matcher.publish()
                for sampled, others in samples:
                    sample.declare(matcher.codebook, self.batch, sampled, others)
            metadata.fill_in(recogniser.missing_fields)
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
        found = {fold(column.name) for reading in self.readings.values() for column in reading.columns}
        if unknown := [name for name in self.options.columns if fold(name) not in found]:
            raise Refusal(_("No file has a column named “%s”.") % unknown[0])

    def _keep_labels_as_metadata(self) -> None:
        """A document's label is not true of each of its passages."""
        for reading in self.readings.values():
            for row in reading.rows:
                self.counts["document_labels"] += bool(row.labels)
                row.fields |= {f"document_labels {name}".strip(): cell for name, cell in row.labels.items()}
                row.labels = {}

    def _recognise_rows(self, whole_documents: bool) -> Recogniser:
        self.run.progress(0.1, _("Checking the rows"))
        recogniser = Recogniser(self.batch.project, self.options.split, whole_documents)
        for original, reading in self.readings.items():
            recogniser.take(original, reading)
        self.counts.update(
            known=recogniser.known_rows,
            differing=recogniser.differing_rows,
            completed=len(recogniser.missing_fields),
        )
        return recogniser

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
