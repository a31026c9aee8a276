"""A dimension's shares in some groups of a study."""

import numpy as np
from scipy import sparse

from analytics.analyses.asking import DOCUMENTS, MENTIONS
from analytics.data.labelling import Labelling
from analytics.data.study import Study
from analytics.measures.correction import quotient
from analytics.measures.groups import flags
from analytics.measures.shares import EXACT, LABELLED_ONLY, MODEL, UNKNOWN, Shares, estimate, reconciled
from modeling.learners.task import Flags


def shares_of(
    study: Study, labelling: Labelling, members: sparse.csr_array, measure: str, left_out: Flags
) -> Shares:
    """With a column for each label."""
    if counts_documents(study, measure):
        return _of_documents(study, labelling, members, left_out)
    mentions, question = measure == MENTIONS, labelling.question
    # A total that all labels make up is known only where all were judged.
    is_joint = mentions or left_out.any()
    sets = [np.arange(labelling.width)] if is_joint else list(labelling.alike())
    parts = []
    for columns in sets:
        needed = np.flatnonzero(~left_out) if is_joint else columns
        known, predicted = labelling.known(needed), labelling.predicted(needed)
        variable = labelling.variable(columns, left_out, mentions)
        parts.append(
            estimate(variable, members, study.lottery.design, known, predicted, labelling.crossed(needed))
        )
    found = Shares.side_by_side(parts, np.argsort(np.concatenate(sets)))
    return reconciled(found, question, mentions or not question.multi_label, mentions)


def counts_documents(study: Study, measure: str) -> bool:
    """Where each document is one unit, its shares are those of units, and can be corrected."""
    return measure == DOCUMENTS and study.document_count < len(study)


def _of_documents(study: Study, labelling: Labelling, members: sparse.csr_array, left_out: Flags) -> Shares:
    """A document carries a label if any of its units in the group does."""
    unit, group = members.nonzero()
    parts, part = np.unique(
        group.astype(np.int64) * study.document_count + study.documents[unit], return_inverse=True
    )
    of_parts = flags(part, unit, (len(parts), len(study)))
    in_groups = flags(parts // study.document_count, np.arange(len(parts)), (members.shape[1], len(parts)))
    kept = sparse.csr_array((labelling.question.within & ~left_out[:, None]).astype(np.float32))
    chosen = of_parts @ labelling.chosen
    carried = (chosen @ kept > 0).astype(np.float32)
    is_counted = (carried.sum(axis=1) > 0) | (chosen.sum(axis=1) == 0)

    labelled, predicted, unlabelled = np.zeros((3, members.shape[1], labelling.width), dtype=np.int64)
    whole = np.zeros(labelled.shape)
    for columns in labelling.alike():
        whole[:, columns] = (in_groups @ (is_counted * (of_parts @ labelling.covering(columns)).clip(max=1)))[
            :, None
        ]
        known = labelling.known(columns)
        for total, units in (
            (labelled, known),
            (predicted, labelling.predicted(columns) & ~known),
            (unlabelled, ~known),
        ):
            total[:, columns] = (members.T @ units.astype(float))[:, None]
    share = quotient((in_groups @ carried).toarray(), whole, np.nan)
    basis = np.select(
        [np.isnan(share), unlabelled == 0, predicted > 0], [UNKNOWN, EXACT, MODEL], LABELLED_ONLY
    )
    limit = np.where(basis == EXACT, share, np.nan)
    return Shares(share, limit, limit, whole, basis, labelled, predicted, np.zeros_like(labelled), limit)
