"""One attempt at an import: check every row, write it all hidden, then show it in one transaction."""

from collections import Counter
from functools import cache, partial

from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from annotation.coding import finals, items, plan, sample
from annotation.coding.models import Item
from annotation.coding.pacing import BATCH_SIZE, in_batches
from annotation.corpus import metadata
from annotation.corpus.documents import DocumentWriter, Text
from annotation.corpus.folding import Folder
from annotation.corpus.models import VISIBLE, Import, Original, Unit
from annotation.corpus.segmenter import Aside
from annotation.exchange import batches, coders, judgements
from annotation.exchange.gathering import Gathering
from annotation.exchange.judgements import Answered, AnswerWriter
from annotation.exchange.label_matching import LabelMatcher
from annotation.exchange.reading import Row
from policyhub.core.database import chunks, writing
from policyhub.core.errors import Refusal
from policyhub.core.jobs.run import Run

DOCUMENTS_PER_BATCH = 10  # each one that is split brings dozens of units


class Importer:
    def __init__(self, run: Run, batch: Import) -> None:
        self.run = run
        self.batch = batch
        self.gathering = Gathering(run, batch, batches.options_of(batch))
        self.readings = self.gathering.readings
        self.counts = self.gathering.counts

    def write(self) -> Counter[str]:
        recogniser = self.gathering.gather()
        options = self.gathering.options
        rows = [row for reading in self.readings.values() for row in reading.rows if row.labels or row.choice]
        labelled = {row.key for row in rows}
        matcher = LabelMatcher(self.batch, list(self.readings.values()), options) if labelled else None

        documents = self._write_documents(list(recogniser.new_texts.values()))
        self.counts["documents"] = self.batch.documents.read_whole().count()
        finds_copies = self.counts["documents"] and not options.keep_copies
        gained = self._fold_copies(labelled) if finds_copies else {}
        if matcher:
            items.fill_queue(self.run, matcher.codebook, (0.65, 0.65))
        codebooks = list(self.batch.project.codebooks.all())
        draws = {each: items.write_draw(self.run, each, self.batch, (0.65, 0.75)) for each in codebooks}
        if matcher:
            self._write_labels(matcher, rows)
            self.counts["labels"] = matcher.labels_added
        samples = self._declared_samples(matcher) if options.random_sample else []

        self.run.progress(0.9, _("Finishing"))
        with writing():
            for each, draw in draws.items():
                sample.show_draws(each, [draw])
            if matcher:
                matcher.publish()
                for sampled, others in samples:
                    sample.declare(matcher.codebook, self.batch, sampled, others)
            metadata.change(gained, self.batch.author)
            metadata.fill_in(recogniser.missing_fields)
            self.counts["described"] += metadata.change(recogniser.changed_fields, self.batch.author)
            for unit_ids in chunks(documents.replaced_unit_ids, 500):
                Unit.objects.filter(pk__in=unit_ids).update(retired=True, replaced=True)
            Import.objects.filter(pk=self.batch.pk).update(state=Import.State.SHOWN)
        self.counts["with_unread"] = self.batch.units.filter(aside=Aside.UNREAD).count()
        self.counts["units"] = self.batch.units.filter(is_passage=True, retired=False).count()
        return self.counts

    def _write_documents(self, texts: list[Text]) -> DocumentWriter:
        writer = DocumentWriter(self.batch, texts, self.gathering.options.method)
        size = DOCUMENTS_PER_BATCH if any(text.source for text in texts) else BATCH_SIZE
        for chunk in in_batches(self.run, texts, _("Storing the units"), (0.3, 0.58), size, grows=True):
            writer.write(chunk)
        for keys in in_batches(self.run, writer.group_keys, _("Storing the units"), (0.58, 0.6), 50):
            writer.finish(keys)
        return writer

    def _fold_copies(self, labelled_keys: set[str]) -> dict[int, dict[str, str]]:
        """A copy that comes with labels stays, as they would no longer count."""
        folder = Folder(self.batch, labelled_keys)
        for chunk in in_batches(self.run, folder.new, _("Looking for copies"), (0.6, 0.65), 50):
            folder.fold(chunk)
        self.counts["copies"] = folder.folded
        return folder.gained

    def _item_ids(self, codebook: Codebook, rows: list[Row]) -> dict[str, int]:
        item_ids: dict[str, int] = {}
        for keys in chunks({row.key for row in rows}, 500):
            units = Unit.objects.filter(project=self.batch.project, key__in=keys, retired=False)
            item_ids.update(
                Item.objects.filter(unit__in=units, codebook=codebook).values_list("unit__key", "pk")
            )
        return item_ids

    def _write_labels(self, matcher: LabelMatcher, rows: list[Row]) -> None:
        account = cache(partial(coders.placeholder, self.batch.project))
        new_items = Item.objects.filter(codebook=matcher.codebook, unit__batch=self.batch)
        new_item_ids = set(new_items.values_list("pk", flat=True))
        for chunk in in_batches(self.run, rows, _("Storing the labels"), (0.75, 0.9)):
            ids = self._item_ids(matcher.codebook, chunk)
            self.counts["uncounted"] += sum(row.key not in ids for row in chunk)
            chunk = [row for row in chunk if row.key in ids]
            decisions, answers = [], []
            for row in chunk:
                item_id, choice = ids[row.key], row.choice or matcher.choice(row)
                if row.account or row.coder:
                    answers.append(Answered(item_id, row.account or account(row.coder).pk, choice, row))
                else:
                    decisions.append((item_id, choice))
            # Older units are on view, so their final answers wait until the import is shown.
            hidden = list(new_item_ids.intersection(ids.values()))
            with writing():
                self.counts.update(judgements.write_decisions(self.batch, matcher.scheme, decisions))
                self.counts.update(AnswerWriter(self.batch, matcher.scheme, answers).write())
                plan.begin(matcher.codebook.pk, new_item_ids & {answer.item_id for answer in answers})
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
            sampled = {item_ids[row.key] for row in reading.rows if row.labels and row.key in item_ids}
            if sampled and not declared_before.filter(digest=original.digest).exists():
                samples.append((list(sampled), list(set(item_ids.values()) - sampled)))
                self.counts["sampled"] += len(sampled)
        return samples
