"""Answers with any history, and the report on them."""

from annotation.agreement.independent import History
from annotation.agreement.report import Agreement
from annotation.codebooks.scheme import scheme_of
from annotation.coding.models import Answer, Item, Reason
from tests.steps import choice, codebook_of, load, table


def give(codebook, user, unit, *names, reason=Reason.SAMPLE, dimension=0, **fields):
    """`unit` counts from 0."""
    codebook.refresh_from_db()
    return Answer.objects.create(
        item=Item.objects.filter(codebook=codebook).order_by("unit")[unit],
        annotator=user,
        labels=choice(codebook, *names, dimension=dimension),
        revision=codebook.revision,
        reason=reason,
        **fields,
    )


def load_ratings(project, rows):
    """Rows of id, coder and labels, imported as users do."""
    ids = dict.fromkeys(row[0] for row in rows)
    load(project, table([["id", "text"], *([pk, f"Text {pk}"] for pk in ids)]))
    load(project, table([["id", "coder", "labels"], *rows]), "answers.csv")
    return codebook_of(project)


def tree_of(codebook, dimension=0):
    codebook.refresh_from_db()
    return scheme_of(codebook).trees[dimension]


def label_of(codebook, name):
    return next(node.label for node in tree_of(codebook).nodes if node.full_name == name)


def report_of(codebook, round_number=None, dimension=0):
    return Agreement(History(codebook), tree_of(codebook, dimension), round_number).report()
