"""All that an analysis reads. Each part is read once, so the sections of one report agree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analytics.data.cache import Arrays
from analytics.data.frame import Frame, looked_up, numbers
from analytics.data.groupings import Grouping
from analytics.data.labelling import Answers, Labelling
from analytics.measures.correction import Design
from analytics.measures.groups import Groups
from analytics.measures.variables import Rows
from annotation.codebooks.models import Codebook
from annotation.codebooks.scheme import Tree, scheme_of
from annotation.coding import sample
from annotation.coding.models import Item, Queue
from modeling.models import ModelVersion, live_version
from modeling.predictions import Predictions
from policyhub.core.models import Project

NO_CHANCE = 1e-12  # of a unit that is not in the queue yet


@dataclass(frozen=True)
class Lottery:
    """The random sample's workings, with a place for each unit."""

    item_ids: NDArray[np.int64]
    keys: NDArray[np.float64]
    frontiers: NDArray[np.float64]
    goals: NDArray[np.float64]

    def among(self, rows: Rows) -> "Lottery":
        return Lottery(self.item_ids[rows], self.keys[rows], self.frontiers[rows], self.goals[rows])

    @cached_property
    def design(self) -> Design:
        return Design(self.frontiers, self.keys < self.frontiers)


class Snapshot:
    def __init__(self, project: Project, codebook: Codebook | None) -> None:
        self.project, self.codebook, self.frame = project, codebook, Frame(project, codebook)
        self.trees = [tree for tree in scheme_of(codebook).trees if tree.nodes] if codebook else []
        self._answers: dict[Tree, Answers] = {}

    @cached_property
    def _goals(self) -> dict[int, float]:
        return (
            dict(self.codebook.draws.filter(ready=True).order_by("pk").values_list("pk", "goal"))
            if self.codebook
            else {}
        )

    @cached_property
    def lottery(self) -> Lottery:
        codebook = self.codebook
        assert codebook

        def read() -> Arrays:
            items = Item.objects.of(codebook).values_list("unit", "pk", "draw", "random_key")
            unit_ids, *columns = numbers(items, 4, np.float64)
            pairs = zip(columns, (0, 0, 1), strict=True)
            item_ids, draws, keys = (
                looked_up(unit_ids, each, self.frame.unit_ids, none) for each, none in pairs
            )
            draw_ids, places = np.unique(draws.astype(np.int64), return_inverse=True)
            return {
                "item_ids": item_ids.astype(np.int64),
                "keys": keys,
                "draw_ids": draw_ids,
                "draws": places,
            }

        top_ups = list(Queue.objects.filter(pk=codebook.pk).values_list("top_ups"))
        stored = self.frame.kept(["lottery", codebook.pk], read, list(self._goals), top_ups)
        frontiers, goals = (
            np.array([each.get(pk) or NO_CHANCE for pk in stored["draw_ids"].tolist()])[stored["draws"]]
            for each in (sample.frontiers(codebook), self._goals)
        )
        return Lottery(stored["item_ids"], stored["keys"], frontiers, goals)

    @cached_property
    def model(self) -> tuple[ModelVersion, Predictions] | None:
        version = live_version(self.codebook) if self.codebook else None
        return (version, Predictions(version)) if version else None

    def answers(self, tree: Tree) -> Answers:
        assert self.codebook
        if tree not in self._answers:
            self.lottery  # noqa: B018  # first, or a unit that is answered in between would count as unresolved
            self._answers[tree] = Answers(self.frame, self.codebook, tree, list(self._goals))
        return self._answers[tree]


class Study:
    """Those of a snapshot's units that the filters leave."""

    def __init__(self, snapshot: Snapshot, rows: Rows) -> None:
        self.snapshot, self.frame, self.rows = snapshot, snapshot.frame, rows
        self._labellings: dict[Tree, Labelling] = {}

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def unit_ids(self) -> NDArray[np.int64]:
        return np.asarray(self.frame.unit_ids[self.rows])

    @cached_property
    def documents(self) -> NDArray[np.intp]:
        """Each unit's, numbered from 0."""
        own = self.frame.documents[self.rows]
        return np.asarray((np.cumsum(np.bincount(own) > 0) - 1)[own])

    @cached_property
    def document_count(self) -> int:
        return int(self.documents.max(initial=-1)) + 1

    @cached_property
    def lottery(self) -> Lottery:
        return self.snapshot.lottery.among(self.rows)

    def labelling(self, tree: Tree) -> Labelling:
        if tree not in self._labellings:
            answers = self.snapshot.answers(tree)
            self._labellings[tree] = Labelling(tree, answers, self.snapshot.model, self.frame, self.rows)
        return self._labellings[tree]

    def groups(self, *groupings: Grouping) -> Groups:
        parts = [each.groups.among(self.rows) for each in groupings] or [Groups.single(len(self))]
        return parts[0].crossed(parts[1]) if len(parts) > 1 else parts[0]
