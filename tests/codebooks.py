"""Steps for tests that change codebooks."""

from annotation.codebooks import sheets
from annotation.codebooks.scheme import scheme_of
from annotation.coding.models import Item
from annotation.editor import files
from annotation.review.decisions import decide
from policyhub.core.downloads import table_chunks
from tests.steps import choice, codebook_of, run_waiting_jobs


def tree_of(project, codebook=None):
    return scheme_of(codebook_of(project, codebook)).main


def outline(project):
    return [node.full_name for node in tree_of(project).nodes]


def label(project, full_name):
    """A copy of its own, in use or not."""
    tree = tree_of(project)
    found = (pk for pk in [*tree.position, *tree.labels] if " > ".join(tree.path_of(pk)) == full_name)
    return tree.dimension.labels.select_related("dimension__codebook").get(pk=next(found))


def settled(project):
    """The codebook, once its queue is up to date."""
    run_waiting_jobs()
    return codebook_of(project)


def rule_on(project, key, reviewer, *names):
    codebook = codebook_of(project)
    decide(Item.objects.get(unit__key=key), reviewer, choice(codebook, *names), codebook.revision)


def waiting(project):
    items = Item.objects.of(settled(project)).filter(vacancies__gt=0).order_by("unit")
    return list(items.values_list("unit__key", flat=True))


def sheet(content, name="codebook.csv"):
    return files.unpack(files.pack(name, content if isinstance(content, bytes) else content.encode()))


def rows_of(codebook):
    return list(sheets.rows_of(codebook, scheme_of(codebook)))


def file_of(codebook, format):
    return b"".join(table_chunks(format, rows_of(codebook)))
