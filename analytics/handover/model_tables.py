"""How well the model does on each label, and how the recipes compared."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from analytics.analyses.result import Cell, Table
from analytics.data.labelling import Labelling
from annotation.codebooks.models import Codebook
from modeling.learners.recipes import NO_SUMMARY
from modeling.recipes import experiments
from policyhub.core.models import Job


def model_tables(codebook: Codebook, labellings: list[Labelling]) -> Iterator[Table]:
    for labelling in labellings:
        details = labelling.version.details.get(labelling.tree.key, {}) if labelling.version else {}
        if labelling.version and "labels" in details:
            yield _by_label(labelling, details["labels"], _if_earlier(codebook, labelling.version.revision))
    if last := codebook.experiments.filter(job__state=Job.State.DONE).order_by("pk").last():
        earlier = codebook.revisions.filter(created_at__lte=last.job.started_at).latest("number").number
        yield _comparison(last.result, f"{last.job.created_at:%Y-%m-%d}", _if_earlier(codebook, earlier))


def _if_earlier(codebook: Codebook, revision: int) -> str:
    words = _("These scores are for revision %d of the codebook, which has changed since.")
    return " " + words % revision if revision < codebook.revision else ""


def _by_label(labelling: Labelling, labels: list[dict[str, Any]], caveat: str) -> Table:
    def cell(figure: list[float] | None) -> Cell:
        return Cell(f"{figure[0]:.3f}", detail="{:.3f}–{:.3f}".format(*figure[1:])) if figure else Cell("–")

    tree = labelling.tree
    names = dict(zip(tree.position, labelling.names, strict=True))
    return Table(
        _("The model's scores: %s") % tree.dimension.name,
        list(map(Cell, [pgettext("noun", "Label"), _("Units"), _("Precision"), _("Recall"), "F1"])),
        [
            [
                Cell(names.get(label["id"], tree.labels[label["id"]].name), style=f"depth-{label['depth']}"),
                Cell(f"{label['support']:,}"),
                *(cell(label[name]) for name in ("precision", "recall", "f1")),
            ]
            for label in labels
        ],
        _("Intervals are at 95%. Units are the tested ones that have the label.") + caveat,
    )


def _comparison(result: dict[str, Any], date: str, caveat: str) -> Table:
    def cell(mean: float | None, deviation: float | None) -> Cell:
        spread = "" if deviation is None else f"± {deviation:.3f}"
        return Cell("–") if mean is None else Cell(f"{mean:.3f}", detail=spread)

    def name(row: dict[str, Any]) -> Cell:
        read = [each for each in (row["model"], row["recipe"]["summary"]) if each and each != NO_SUMMARY]
        return Cell(experiments.title_of(row), detail=", ".join(read))

    figures = experiments.main_figures(result)
    note = _(
        "The experiment of %(date)s. Each row had the same %(learnt)d units to learn and validate on, and "
        "was tested on %(tested)d others."
    )
    if any(len(row["runs"]) > 1 for row in result["rows"]):
        note += " " + _("Figures are means over the runs, ± their standard deviation.")
    return Table(
        _("Recipes compared: %s") % result["dimension"],
        list(map(Cell, [_("Recipe"), _("Runs"), *figures.values()])),
        [
            [
                name(row),
                Cell(str(len(row["runs"]))),
                *(cell(*row["figures"].get(each, [None, None])) for each in figures),
            ]
            for row in result["rows"]
        ],
        note % (result | {"date": date}) + caveat,
    )
