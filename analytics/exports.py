"""The export: `annotation`'s table, with the live model's columns added."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from annotation.codebooks.lookup import units_of
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Tree
from annotation.corpus.models import Unit
from annotation.exchange.export import FurtherColumns, column_suffixes, unit_rows
from modeling.models import live_version
from modeling.predictions import Predictions
from policyhub.core.downloads import Rows
from policyhub.core.models import Project

_DECIMALS = np.array([Decimal(step).scaleb(-4) for step in range(10_001)] + [None], dtype=object)


@dataclass(frozen=True)
class Wanted:
    main_label: bool = False
    probabilities: bool = False


def export_rows(
    project: Project,
    codebook: Codebook | None,
    wanted: Wanted,
    dimension: str | None = None,
    units: QuerySet[Unit] | None = None,
) -> Rows:
    """Of all the codebook's units, unless a search gives `units`."""
    suffixes = column_suffixes(codebook, dimension) if codebook else {}
    version = live_version(codebook) if codebook else None
    predictions = Predictions(version) if version else None
    names = [name for tree, suffix in suffixes.items() for name in _names(tree, suffix, wanted)] or [
        "predicted"
    ]

    def cells(unit_ids: Sequence[int]) -> list[list[str]]:
        if predictions is None:
            return [[""] * len(names)] * len(unit_ids)
        blocks = [_cells(tree, predictions, unit_ids, wanted) for tree in suffixes]
        return list(np.hstack(blocks).tolist())

    return unit_rows(
        units_of(project, codebook) if units is None else units, suffixes, FurtherColumns(names, cells)
    )


def _names(tree: Tree, suffix: str, wanted: Wanted) -> list[str]:
    names = [f"predicted{suffix}", *[f"main_label{suffix}"] * wanted.main_label]
    return names + [f"probability{suffix}:{node.full_name}" for node in tree.nodes if wanted.probabilities]


def _cells(tree: Tree, predictions: Predictions, unit_ids: Sequence[int], wanted: Wanted) -> NDArray:
    probabilities, chosen = predictions.of(tree, unit_ids)
    unknown, fits = np.isnan(probabilities), predictions.fits(tree, unit_ids)
    label_ids = np.array([node.label.pk for node in tree.nodes])

    def written(label_sets: NDArray[np.bool_]) -> NDArray:
        keys = [row.tobytes() for row in label_sets]
        cells = {key: tree.format(label_ids[np.frombuffer(key, dtype=bool)].tolist()) for key in set(keys)}
        return np.where(fits, np.array([cells[key] for key in keys], dtype=object), "")

    columns = [written(chosen)]
    if wanted.main_label:
        most_probable = np.where(chosen, probabilities, -1).argmax(axis=1)
        columns.append(written(chosen & (most_probable[:, None] == np.arange(len(label_ids)))))
    if wanted.probabilities:
        columns.append(_DECIMALS[np.where(unknown, -1, np.rint(probabilities * 10_000)).astype(int)])
    return np.column_stack(columns)
