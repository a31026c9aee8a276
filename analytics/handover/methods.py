"""The methods section, written from the project's own figures."""

from collections import Counter
from collections.abc import Collection, Iterator

import numpy as np
from django.db.models import Count
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from analytics.analyses.result import Cell, Table
from analytics.data.groupings import grouping
from analytics.data.labelling import Labelling
from analytics.data.study import Study
from analytics.handover.model_methods import about_the_model
from analytics.handover.model_tables import model_tables
from analytics.handover.paper import Part
from analytics.measures import correction
from annotation.agreement.independent import History
from annotation.agreement.report import Agreement
from annotation.codebooks.models import Codebook
from annotation.coding.models import TESTS, Answer, FinalAnswer
from annotation.corpus.models import Document, Edit
from annotation.curation.counting import tally
from modeling.learners.names import MIN_DOCUMENTS
from policyhub.core.languages import speaks_chinese


def methods(study: Study, codebook: Codebook, analyses: Collection[str]) -> Part:
    labellings = [study.labelling(tree) for tree in study.snapshot.trees]
    paragraphs = [
        _corpus(study),
        _splitting(study, codebook),
        _codebook(codebook, labellings),
        _coding(codebook, labellings),
        about_the_model(labellings),
        _estimator(study, labellings),
        _other_analyses(analyses),
    ]
    texts = [("" if speaks_chinese() else " ").join(sentences) for sentences in paragraphs]
    tables = [*map(_labels, labellings), *model_tables(codebook, labellings)]
    return Part(_("Methods"), list(filter(None, texts)), [], tables)


def _commas(**counts: int) -> dict[str, str]:
    return {name: f"{count:,}" for name, count in counts.items()}


def _corpus(study: Study) -> Iterator[str]:
    project = study.snapshot.project
    if project.is_sample:
        yield _(
            "The texts of this sample project are invented, and its labels are model-labelled. Cite nothing "
            "from it."
        )
    found = tally(project.documents.visible())
    copies, screened = (found.by_state[state] for state in (Document.State.COPY, Document.State.SCREENED))
    yield _("The corpus has %(documents)s documents.") % _commas(documents=study.document_count)
    if copies or screened:
        facts = _commas(all=found.total, copies=copies, screened=screened)
        yield (
            _(
                "Of %(all)s that were collected, %(copies)s were removed as copies and %(screened)s were "
                "screened out."
            )
            % facts
        )
    if reasons := [f"{reason} ({count:,})" for reason, count in found.reasons[:10] if reason]:
        yield _("The reasons for screening out were: %s.") % "; ".join(reasons)
    years = study.groups(grouping(study.frame, "year"))
    if dated := [key for (key,) in years.keys if key]:
        yield _("They date from %(first)s to %(last)s.") % {"first": dated[0], "last": dated[-1]}
    if undated := len(np.unique(study.documents[years.holding(("",))])):
        yield _("Documents with no date: %(count)s.") % _commas(count=undated)


def _splitting(study: Study, codebook: Codebook) -> Iterator[str]:
    lengths = study.frame.lengths
    facts = _commas(units=len(study), median=round(float(np.median(lengths))))
    yield _("There are %(units)s units of analysis, with a median length of %(median)s characters.") % facts
    if codebook.scope == Codebook.Scope.DOCUMENTS:
        yield _("Each is a whole document.")
        return
    counted = codebook.project.documents.visible().filter(state=Document.State.COUNTED)
    ways = {
        "headings": _(
            "%s documents were split at their last-level headings, and each unit was read under all its "
            "headings."
        ),
        "paragraphs": _("%s documents were split into paragraphs."),
        "sentences": _("%s documents were split into sentences."),
        "windows": _("%s documents were split into windows of 512 characters that overlap by 15%%."),
    }
    options = dict(codebook.project.imports.values_list("pk", "options"))
    split: Counter[str] = Counter()
    for batch_id, count in counted.read_whole().order_by().values_list("batch").annotate(Count("pk")):
        split[options[batch_id].get("method", "headings")] += count
    for method, count in split.items():
        yield ways[method] % f"{count:,}"
    if rows := counted.filter(sketch__isnull=True).count():
        yield _("%s documents came as rows of a table, with one unit in each row.") % f"{rows:,}"
    kinds = Edit.Kind.MERGE, Edit.Kind.SPLIT, Edit.Kind.SPLIT_AGAIN, Edit.Kind.EXCLUDE, Edit.Kind.RESTORE
    if edited := counted.filter(edits__kind__in=kinds).distinct().count():
        yield _("In %s documents the units were changed afterwards.") % f"{edited:,}"


def _codebook(codebook: Codebook, labellings: list[Labelling]) -> Iterator[str]:
    yield _("Units were coded with the codebook “%(name)s”, at revision %(revision)d.") % vars(codebook)
    for each in labellings:
        facts = {
            "name": each.tree.dimension.name,
            "labels": each.question.leaves.sum(),
            "levels": each.question.depths.max() + 1,
        }
        yield (
            _("Its dimension “%(name)s” has %(labels)d labels at the lowest level (levels: %(levels)d).")
            % facts
        )
        yield (
            _("A unit can carry several of them.")
            if each.question.multi_label
            else _("A unit takes one of them.")
        )


def _coding(codebook: Codebook, labellings: list[Labelling]) -> Iterator[str]:
    history, source = History(codebook), FinalAnswer.Source
    if (
        people := Answer.objects.filter(item__codebook=codebook)
        .exclude(reason__in=TESTS)
        .values("annotator")
        .distinct()
        .count()
    ):
        yield _("Coders who gave answers: %d.") % people
    for each in labellings:
        finals = FinalAnswer.objects.filter(dimension=each.tree.dimension, item__draw__ready=True)
        by = Counter(dict(finals.order_by().values_list("source").annotate(Count("pk"))))
        facts = {"name": each.tree.dimension.name} | _commas(
            labelled=int(each.answered.sum()),
            answers=by[source.ANSWERS] + by[source.MAJORITY],
            decided=by[source.REVIEWER],
            imported=by[source.IMPORT],
        )
        yield (
            _(
                "For “%(name)s”, %(labelled)s units have a final answer: %(answers)s from the coders' "
                "answers, %(decided)s from a reviewer's decision, and %(imported)s imported as they were."
            )
            % facts
        )
        if by[source.MIXED]:
            yield (
                _("The other %s were completed by coders, for labels that were added later.")
                % f"{by[source.MIXED]:,}"
            )
        yield Agreement(history, each.tree).report()["for_a_paper"] or _(
            "Agreement between coders was not measured, as too few units were coded independently by two."
        )


def _estimator(study: Study, labellings: list[Labelling]) -> Iterator[str]:
    if all(each.known().all() for each in labellings):
        yield _("Every unit has a final answer, so all shares are exact counts, and none rests on a model.")
        return
    design = study.lottery.design
    drawn, census = design.drawn & (design.chance < 1), int((design.chance >= 1).sum())
    if census:
        yield (
            _(
                "%s units belong to parts of the corpus that were labelled in full, and are counted as they "
                "are."
            )
            % f"{census:,}"
        )
    if drawn.sum() < correction.MIN_SAMPLED:
        yield _(
            "Too few units were drawn at random to correct any share. Those that are marked ≈ are "
            "uncorrected, and have no interval."
        )
        return
    yield _("A random sample of %s units was drawn.") % f"{drawn.sum():,}"
    for each in labellings:
        counts = _commas(unresolved=(drawn & ~each.answered).sum(), not_blind=(drawn & ~each.blind).sum())
        yield _(
            "For “%(name)s”, %(unresolved)s of them have no final answer yet, and %(not_blind)s were "
            "answered with a suggestion in view."
        ) % (counts | {"name": each.tree.dimension.name})
    if version := next(
        (each.version for each in labellings if each.version and each.version.is_restorable), None
    ):
        yield _(
            "Shares marked as corrected are prediction-powered estimates (PPI++; Angelopoulos, Duchi and "
            "Zrnic, 2023): the mean predicted probability, corrected by its error on the random sample."
        )
        if version.data.get("corrects"):
            yield _("Where that model gave no prediction, a cross-fitted kernel ridge regression stands in.")
        else:
            if version.quick_corrects:
                yield _(
                    "These probabilities come from a cross-fitted kernel ridge regression, not from that "
                    "model."
                )
            yield (
                _("Each unit was predicted by a model that had not learnt from its document.")
                if study.document_count >= MIN_DOCUMENTS
                else _("Each unit was predicted by a model that had not learnt from it.")
            )
    yield (
        _(
            "Sampled units are weighted by their chance of being drawn, and units that were chosen in any "
            "other way are not treated as a sample. Intervals are 95%% score intervals with a "
            "finite-population correction, by the delta method for ratios and by Newcombe's method for "
            "differences. With an effective sample of under %d units, a share has no interval and is marked "
            "≈, unless so few units lack an answer that its certain limits, 10 points apart at most, serve "
            "as one. A fully labelled group is exact."
        )
        % correction.MIN_EFFECTIVE
    )


def _other_analyses(analyses: Collection[str]) -> Iterator[str]:
    if {"network", "priorities"} & set(analyses):
        yield _(
            "Co-occurrence and the Priority Evaluation Index count final answers, and else predicted labels, "
            "without correction."
        )
    if "priorities" in analyses:
        yield _(
            "The index is α P + β S, where P is a label's frequency, and S the part of the other labels that "
            "it is linked with. In the scaled variant, each is divided by its largest value. The note under "
            "its table gives the variant's rule and the weights."
        )
    if "themes" in analyses:
        yield _(
            "Themes were found by latent Dirichlet allocation with Gibbs sampling, after word segmentation "
            "and the removal of stop words. Unless it was set, their number is the bend of the held-out "
            "perplexity curve."
        )


def _labels(labelling: Labelling) -> Table:
    rows = [
        [
            Cell(name, style=f"depth-{node.depth}{'' if node.is_leaf else ' parent'}"),
            Cell(node.label.definition, style="words"),
        ]
        for node, name in zip(labelling.tree.nodes, labelling.names, strict=True)
    ]
    width = 1 + any(definition.text for _name, definition in rows)
    header = [Cell(pgettext("noun", "Label")), Cell(_("Definition"), style="words")]
    return Table(
        _("Codebook: %s") % labelling.tree.dimension.name, header[:width], [row[:width] for row in rows]
    )
