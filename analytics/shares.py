"""The shares report: a codebook's units, grouped by a field, through `measures.shares`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from analytics.measures.shares import EXACT, UNKNOWN, Totals, shares, totals
from annotation.codebooks.lookup import units_of
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Tree
from annotation.corpus import metadata
from annotation.corpus.models import STANDARD_FIELDS
from annotation.corpus.text import fold
from modeling.labelled import load_labelled, question_of
from modeling.learners.task import with_parents
from modeling.models import ModelVersion, live_version
from modeling.predictions import Predictions
from policyhub.core.errors import Refusal

CELLS_AT_ONCE = 2_000_000
MAX_CELLS = 2_000_000  # groups times labels


@dataclass(frozen=True)
class SharesReport:
    tree: Tree
    version: ModelVersion | None
    groups: list[str | None]  # None, last, holds the units with no value
    sums: Totals

    def pooled(self) -> "SharesReport":
        return SharesReport(self.tree, self.version, [None], self.sums.pooled())

    def rows(self) -> list[dict[str, Any]]:
        """Group by group, in codebook order. Only an exact share has an interval."""
        values, bases = (array.tolist() for array in shares(self.sums))
        counts = (self.sums.units, self.sums.judged, self.sums.predicted)
        units, judged, predicted = (array.astype(int).tolist() for array in counts)
        return [
            {
                "group": group,
                "label": node.full_name,
                "share": None if bases[g][n] == UNKNOWN else values[g][n],
                "low": values[g][n] if bases[g][n] == EXACT else None,
                "high": values[g][n] if bases[g][n] == EXACT else None,
                "basis": bases[g][n],
                "units": units[g][n],
                "labelled": judged[g][n],
                "predicted": predicted[g][n],
            }
            for g, group in enumerate(self.groups)
            for n, node in enumerate(self.tree.nodes)
        ]


def shares_report(codebook: Codebook, tree: Tree, by: str | None = None) -> SharesReport:
    values = _group_values(codebook, by)
    unit_ids = np.array(sorted(values), dtype=np.int64)
    names = sorted(set(values.values()), key=lambda name: (not name, name))
    if len(names) * len(tree.nodes) > MAX_CELLS:
        raise Refusal(
            _("“%(field)s” has too many values to group by: %(count)d.") % {"field": by, "count": len(names)}
        )
    place = {name: index for index, name in enumerate(names)}
    groups = np.array([place[values[pk]] for pk in unit_ids.tolist()], dtype=np.intp)

    version = live_version(codebook)
    if version and tree.dimension.pk in version.data.get("unanswered", ()):
        version = None  # guesses from the labels' names alone are no basis for a share
    predictions = Predictions(version) if version else None
    labelled, lineage = load_labelled(tree), question_of(tree).within

    def summed(rows: slice) -> Totals:
        known = labelled.spread_over(unit_ids[rows])
        unknown = np.full(known.judged.shape, np.nan, dtype=np.float32)
        probabilities = predictions.of(tree, unit_ids[rows])[0] if predictions else unknown
        return totals(
            groups[rows], len(names), with_parents(known.chosen, lineage), known.judged, probabilities
        )

    step = CELLS_AT_ONCE // len(tree.nodes)
    sums = sum(
        (summed(slice(start, start + step)) for start in range(step, len(unit_ids), step)),
        summed(slice(step)),
    )
    return SharesReport(tree, version, [name or None for name in names], sums)


def _group_values(codebook: Codebook, by: str | None) -> dict[int, str]:
    units = units_of(codebook.project, codebook)
    if not by:
        return dict.fromkeys(units.values_list("pk", flat=True), "")
    usual = [metadata.YEAR, *STANDARD_FIELDS]
    known = usual if fold(by) in usual else list(dict.fromkeys(usual + metadata.field_names(units)))
    field = next((name for name in known if fold(name) == fold(by)), None)
    if field is None:
        raise Refusal(
            _("No unit has a field “%(field)s”. There are: %(known)s")
            % {"field": by, "known": ", ".join(known)}
        )
    return metadata.values_of(units, field)
