"""Short ways to take the product's steps, through the functions that pages and commands call."""

import csv
import io
import uuid

import pytest
from django.db import connection

from analytics.exports import Wanted, export_rows
from annotation.agreement.independent import History
from annotation.codebooks import editing
from annotation.codebooks.lookup import find_codebook, units_of
from annotation.codebooks.paths import parse_outline
from annotation.codebooks.scheme import scheme_of
from annotation.coding import answers, queue, sample
from annotation.exchange import batches
from annotation.exchange.answer_export import AnswerTable
from annotation.exchange.importing import request_import
from annotation.exchange.intake import Incoming
from annotation.exchange.options import Options
from modeling.triggers import request_training
from policyhub.core.downloads import table_chunks
from policyhub.core.jobs.run import run_here
from policyhub.core.models import Job
from tests.running import SHARED

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared data is absent")
sqlite_only = pytest.mark.skipif(connection.vendor != "sqlite", reason="it asks SQLite itself")


def table(rows):
    stream = io.StringIO()
    csv.writer(stream).writerows(rows)
    return stream.getvalue()


def plain_units(count, prefix="u"):
    return table([["id", "text"], *([f"{prefix}{n}", f"第{n}条 text {prefix}{n}"] for n in range(count))])


def load(project, content, name="units.csv", **options):
    return load_files(project, {name: content}, **options)


def load_files(project, contents, **options):
    files = [
        Incoming(io.BytesIO(content if isinstance(content, bytes) else content.encode()), name)
        for name, content in contents.items()
    ]
    return run_here(request_import(batches.store(project, None, files, Options(**options)), send=False))


def run_waiting_jobs():
    for job in Job.objects.filter(state=Job.State.QUEUED).order_by("pk"):
        run_here(job)


def codebook_of(project, name=None):
    return find_codebook(project, name)


def write_codebook(project, author, outline="A\nB\nC", name="Topics", scope="passages", **rules):
    codebook = editing.create_codebook(project, author, name, scope, "topic", parse_outline(outline), **rules)
    run_waiting_jobs()
    return codebook


def choice(codebook, *names, dimension=0):
    tree = scheme_of(codebook).trees[dimension]
    ids = {node.full_name: node.label.pk for node in tree.nodes}
    return {tree.key: [ids[name] for name in names]}


def submit(codebook, user, item_id, labels, key=None):
    answers.submit(
        codebook, user, item=item_id, labels=labels, revision=codebook.revision, key=key or uuid.uuid4()
    )


def take_next(codebook, user):
    return next(iter(queue.take(codebook, user, 1)), None)


def answer_next(codebook, user, *names):
    lease = take_next(codebook, user)
    submit(codebook, user, lease.item_id, choice(codebook, *names))
    return lease


def first_answers(codebook, tree):
    return [first for first in History(codebook).firsts(tree) if first.is_blind]


def sample_counts(codebook):
    """Its units; those that are unresolved; and those answered with a suggestion in view."""
    items = sample.members(codebook)
    resolved, suggested = items.filter(state="final", vacancies=0), items.filter(finals__blind=False)
    return items.count(), items.count() - resolved.count(), suggested.distinct().count()


def train(project, seed=0):
    return run_here(request_training(codebook_of(project), seed, send=False))


def export_bytes(project, codebook=None, format="csv", **wanted):
    return b"".join(
        table_chunks(format, export_rows(project, codebook_of(project, codebook), Wanted(**wanted)))
    )


def answer_bytes(project, format="csv", units=None):
    codebook = codebook_of(project)
    rows = AnswerTable(codebook, None).rows(units_of(project, codebook) if units is None else units)
    return b"".join(table_chunks(format, rows))


def records(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def exported(project, column=None, **options):
    rows = records(export_bytes(project, **options))
    return [row[column] for row in rows] if column else rows
