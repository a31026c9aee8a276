"""Short ways to ask for an analysis."""

from urllib.parse import urlencode

from django.http import QueryDict

from analytics.analyses import analysis_named
from analytics.data.study import Snapshot
from annotation.codebooks.scheme import scheme_of
from tests.steps import codebook_of


def analysis(project, name, for_reading=False, **asked):
    query = QueryDict(urlencode({"by": "", **asked}, doseq=True))
    return analysis_named(name)(Snapshot(project, codebook_of(project)), query, for_reading)


def rows(project, name="shares", **asked):
    return list(analysis(project, name, **asked).records())


def shares(project, *columns, **asked):
    """By group and label: the share, or these columns."""
    return {
        (row["group"], row["label"]): tuple(row[name] for name in columns) if columns else row["share"]
        for row in rows(project, **asked)
    }


def sizes(project, by, **asked):
    return {row["group"]: row["units"] for row in rows(project, by=by, **asked)}


def label_id(project, name):
    trees = scheme_of(codebook_of(project)).trees
    return next(node.label.pk for tree in trees for node in tree.nodes if node.full_name == name)
