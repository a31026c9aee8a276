"""Where the random sample is too thin for an interval: what would mend that, and what the figures rest on."""

import math
from dataclasses import dataclass

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.analyses.result import Cell, Link, interval, percent
from analytics.data.labelling import Labelling
from analytics.data.study import Study
from analytics.measures import shares
from analytics.measures.correction import lagging
from analytics.measures.groups import Groups
from analytics.measures.variables import Rows
from annotation.codebooks.models import Codebook
from annotation.coding import top_ups
from modeling.learners.task import Flags
from policyhub.core.errors import Refusal

ENOUGH = 30  # sampled units that bear on a share: half as many again as an interval needs, as chance varies
LEVEL = "95%"  # apart, as gettext would take its sign for a placeholder
MAX_TOP_UP = 5000  # for one group
MAX_UNASKED = 1000  # a group that needs more is topped up only by its own button
WITH_INTERVAL = (shares.EXACT, shares.CORRECTED, shares.BOUNDED)
BASIS_NAMES = {
    shares.EXACT: gettext_lazy("Exact"),
    shares.CORRECTED: gettext_lazy("Corrected"),
    shares.BOUNDED: gettext_lazy("Bounded"),
    shares.MODEL: gettext_lazy("Uncorrected"),
    shares.LABELLED_ONLY: gettext_lazy("Labelled only"),
    shares.UNKNOWN: gettext_lazy("Unknown"),
}


@dataclass(frozen=True)
class Thin:
    name: str  # for a form to choose it by
    title: str
    link: Link
    rows: Rows
    goal: float  # the key up to which its units must be in the sample
    more: int  # of those, how many lack an answer
    wanted: Rows  # of these, the ones that no top-up has asked for
    unresolved: int  # in the sample, with no final answer

    @classmethod
    def of(
        cls, name: str, title: str, link: Link, study: Study, rows: Rows, known: Flags, size: float
    ) -> "Thin":
        """For a sample of `size` among these rows."""
        own, count, lacking = study.lottery.among(rows), math.ceil(min(size, len(rows))), ~known[rows]
        goal = float(np.partition(own.keys, count)[count]) if count < len(rows) else 1.0
        wanted = lacking & (own.keys < goal) & ~own.design.drawn
        unresolved = int((lacking & own.design.drawn).sum())
        return cls(
            name,
            title,
            link,
            rows,
            goal,
            int(wanted.sum()),
            rows[wanted & (own.keys >= own.goals)],
            unresolved,
        )


def size_wanted(whole: float, units: int) -> float:
    """Larger where few units bear on the share."""
    return ENOUGH * max(1, units / whole) if whole else ENOUGH


def enlarged(study: Study, known: Flags, count: str) -> Thin:
    """A sample of the whole study that takes so many more answers than it has or has asked for."""
    if not (count.isdecimal() and len(count) < 9 and 0 < int(count) <= MAX_TOP_UP):
        raise Refusal(_("Ask for between 1 and %d units.") % MAX_TOP_UP)
    own = study.lottery
    keys = np.sort(own.keys[~known & ~own.design.drawn & (own.keys >= own.goals)])
    size = (own.keys <= keys[: int(count)].max(initial=0)).sum()
    return Thin.of("", "", [], study, np.arange(len(study)), known, size)


def within_reach(thin: list[Thin]) -> list[Thin]:
    return [each for each in thin if 0 < len(each.wanted) <= MAX_UNASKED]


def top_up(codebook: Codebook, study: Study, wanted: list[Thin]) -> None:
    if any(len(each.wanted) > MAX_TOP_UP for each in wanted):
        raise Refusal(
            _("That would take over %d units. Join rare labels, or choose the top level.") % MAX_TOP_UP
        )
    top_ups.top_up(codebook, ((each.goal, study.lottery.item_ids[each.rows].tolist()) for each in wanted))


def exact_note(units: int) -> str:
    return _("Exact: all %s units have a final answer.") % f"{units:,}"


def interval_note() -> str:
    return _("Under each share is its %s interval.") % LEVEL


def share_cell(found: shares.Shares, group: int, column: int, link: Link) -> Cell:
    share, basis = found.share[group, column], found.basis[group, column]
    if basis in WITH_INTERVAL:
        return Cell(percent(share), link, interval(found.low[group, column], found.high[group, column]))
    return Cell("–" if basis == shares.UNKNOWN else f"≈{percent(share)}", link, style="rough")


def newness_notes(labelling: Labelling, columns: Rows) -> list[str]:
    """On labels that are newer than some answers."""
    notes, titles = [], np.array(labelling.titles)
    if labelling.pending.any():
        notes.append(
            _("Too new to count, as no final answer has them yet: %s.") % ", ".join(titles[labelling.pending])
        )
    if unjudged := (labelling.answered & ~labelling.known(columns)).sum():
        late = [
            c for own in labelling.alike() if (labelling.answered & ~labelling.known(own)).any() for c in own
        ]
        facts = {"units": f"{unjudged:,}", "labels": ", ".join(titles[np.intersect1d(late, columns)])}
        notes.append(
            _(
                "%(units)s units were answered before these labels existed, and are not judged for them: "
                "%(labels)s."
            )
            % facts
        )
    return notes


def basis_notes(study: Study, counted: dict[Labelling, Rows], bases: set[str]) -> list[str]:
    """For figures of these labels of these dimensions."""
    labellings, design = list(counted), study.lottery.design
    known, drawn = np.all([each.answered for each in labellings], axis=0), design.drawn
    newness = [note for each in counted.items() for note in newness_notes(*each)]
    counts = {
        "units": len(study),
        "labelled": known.sum(),
        "sampled": (known & drawn).sum(),
        "census": (known & (design.chance >= 1)).sum(),
        "unresolved": (drawn & ~known).sum(),
        "not_blind": (drawn & known & ~np.all([each.blind for each in labellings], axis=0)).sum(),
        "left": (~np.all([each.covered for each in labellings], axis=0)).sum(),
    }
    if all(each.known(columns).all() for each, columns in counted.items()):
        return [exact_note(len(study)), *newness]
    version = labellings[0].version
    notes = [
        _("%(labelled)s of %(units)s units have a final answer, %(sampled)s of them in the random sample.")
    ]
    if counts["census"]:
        notes.append(
            _("Of the sampled ones, %(census)s are a fully labelled part, and stand only for themselves.")
        )
    if shares.CORRECTED in bases:
        notes.append(
            _(
                "Corrected shares are those of model %(model)s, corrected by the random sample, with 95%% "
                "intervals."
            )
            if version
            else _(
                "There is no model, so corrected shares rest on the random sample alone, with 95%% intervals."
            )
        )
        if version and version.quick_corrects:
            notes.append(_("They start from that version's quick model, not from its recipe's predictions."))
        if counts["unresolved"]:
            notes.append(
                _(
                    "Sampled units with no final answer: %(unresolved)s. Intervals are widened to allow for "
                    "any."
                )
            )
        if lagging(Groups.single(len(study)).members, design, known).any():
            notes.append(
                _(
                    "The sample has not caught up with a later import. Intervals are widened to allow for "
                    "that."
                )
            )
        if version and counts["left"]:
            notes.append(_("Groups with units that are not predicted yet rest on the sample alone."))
        if counts["not_blind"]:
            notes.append(_("Sampled units that were answered with a suggestion in view: %(not_blind)s."))
    if shares.BOUNDED in bases:
        notes.append(_("Bounded shares stay within their limits whatever the few unlabelled units carry."))
    if shares.MODEL in bases:
        notes.append(
            _(
                "Where the sample is too thin, ≈ marks the uncorrected estimate of model %(model)s, with no "
                "interval."
            )
        )
        if counts["left"]:
            notes.append(_("Units left out for having no answer and no prediction yet: %(left)s."))
    if shares.LABELLED_ONLY in bases:
        notes.append(
            _(
                "Where there is no prediction, ≈ marks the share among the labelled units, which may not be "
                "like the rest."
            )
        )
    facts = {name: f"{count:,}" for name, count in counts.items()} | {
        "model": str(version and version.number)
    }
    return [note % facts for note in notes] + newness
