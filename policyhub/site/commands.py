"""What the commands do: each calls the function that its page calls, and prints the result."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.files import File

from annotation.codebooks.lookup import find_codebook, require_codebook, units_of
from annotation.corpus.models import Import
from annotation.exchange import batches, intake, previews
from annotation.exchange.answer_export import AnswerTable, count_rows
from annotation.exchange.columns import DIMENSION, ROLES
from annotation.exchange.importing import request_import
from annotation.exchange.options import Options
from annotation.exchange.reading import Reading
from annotation.exchange.tables import is_table_name
from policyhub.core import audit
from policyhub.core.accounts import after_reset
from policyhub.core.downloads import FORMATS, table_chunks
from policyhub.core.errors import Refusal
from policyhub.core.files import replacing
from policyhub.core.jobs.run import run_here
from policyhub.core.models import Job, Project, User
from policyhub.site import file_arguments


def import_files(
    project: str, files: Sequence[Path], preview: bool, columns: Sequence[str], as_json: bool, **chosen: Any
) -> None:
    options = Options(columns=dict(map(_column_role, columns)), **chosen)
    named = file_arguments.listed(files)
    beside_documents = batches.has_documents(name for name, _path in named)
    # Before an import, only tables are looked at: their columns may be misread, and a document stops nothing.
    first = named if preview else [each for each in named if is_table_name(each[0])][: previews.FILES]
    shown = [
        _preview(name, file, problem, options, beside_documents, not preview or as_json)
        for name, file, problem in intake.unpacked(file_arguments.opened(first))
    ]
    if preview:
        return finish(as_json, "Nothing was stored.", files=shown)

    target, is_new = Project.objects.visible().filter(name__iexact=project).first(), False
    if target is None:
        target, is_new = _checked(Project(name=project, title=project)), True
        target.save()
        audit.record(target, None, audit.Action.CREATION)
    batch = None
    try:
        batch = batches.store(target, None, file_arguments.opened(named), options)
        message = run_with_progress(request_import(batch, send=False))
    except BaseException:
        # A refused file leaves nothing behind, not even an empty project.
        if batch and Import.objects.filter(pk=batch.pk, state=Import.State.HIDDEN).exists():
            batches.delete(batch)
        if is_new and not target.imports.exists():
            target.delete()
        raise
    left_out = list(batches.left_out(batch).values("name", "problem"))
    for file in left_out:
        click.echo("Left out: {name}: {problem}".format(**file), err=True)
    added = batch.units.filter(is_passage=True, retired=False).count()
    finish(as_json, message, project=target.name, added=added, left_out=left_out)


def export(
    project: str, out: Path, answers: bool, codebook: str, dimension: str, as_json: bool, **wanted: bool
) -> None:
    from analytics.exports import Wanted, export_rows  # with NumPy, which an import does not need

    if (format := out.suffix.lower()[1:]) not in FORMATS:
        raise Refusal("Give --out a name that ends in .csv, .xlsx or .jsonl.")
    if answers and any(wanted.values()):
        raise Refusal("--answers has no predictions, so it takes no --main-label and no --probabilities.")
    source = find_project(project)
    chosen = require_codebook(source, codebook) if answers else find_codebook(source, codebook)
    units = units_of(source, chosen)
    if answers and chosen:
        rows, count = AnswerTable(chosen, dimension).rows(units), count_rows(chosen, units)
        if not count:
            raise Refusal("No annotator has answered yet. Labels imported without a coder are final answers.")
    else:
        rows, count = export_rows(source, chosen, Wanted(**wanted), dimension), units.count()
    with (
        replacing(out) as stream,
        click.progressbar(rows, count + 1, file=sys.stderr, update_min_steps=1000) as shown,
    ):
        stream.writelines(table_chunks(format, shown))
    audit.record(
        source, None, audit.Action.DOWNLOAD, f"{'Answers' if answers else 'Units'}: {count}", out.name
    )
    finish(as_json, f"{'Answers' if answers else 'Units'} written to {out}: {count}.", rows=count)


def archive(project: str, out: Path) -> None:
    from policyhub.site.safekeeping import jobs

    run_with_progress(jobs.request_archive(find_project(project), None, out))
    click.echo(f"The project is archived in {out}.")


def open_archive(file: Path, name: str, with_team: bool) -> None:
    from policyhub.site.safekeeping import jobs

    click.echo(
        run_with_progress(
            jobs.request_opening(file, click.format_filename(file.name), name, with_team, None, send=False)
        )
    )


def set_password(username: str, password: str) -> None:
    user = User.objects.filter(username=username, is_active=True).first()
    if user is None:
        raise Refusal(f"There is no account named “{username}”.")
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Refusal(" ".join(error.messages)) from error
    user.set_password(password)
    user.save()
    after_reset(user)
    click.echo("The password is changed.")


def find_project(name: str) -> Project:
    project = Project.objects.visible().filter(name__iexact=name).first()
    if project is None:
        known = ", ".join(Project.objects.visible().order_by("name").values_list("name", flat=True))
        raise Refusal(
            f"There is no project named “{name}”. "
            + (f"There are: {known}" if known else "Import a file first.")
        )
    return project


def _checked(project: Project) -> Project:
    try:
        project.full_clean()
    except ValidationError as error:
        raise Refusal(f"“{project.name}” cannot be a project's name. {' '.join(error.messages)}") from error
    return project


def _column_role(pair: str) -> tuple[str, str]:
    name, _equals, role = pair.rpartition("=")
    if not name or role not in ROLES:
        raise Refusal(f"Write --column NAME=ROLE, with one of these roles: {', '.join(ROLES)}")
    return name, role


def _preview(
    name: str, file: File, problem: str, options: Options, beside_documents: bool, to_stderr: bool
) -> dict[str, Any]:
    reading, refusal = Reading(name, is_document=True, problem=problem), ""
    if not problem:
        reading, refusal = previews.of_file(name, file.read(), options, beside_documents)
    if reading.is_document or reading.problem:
        facts = (
            row.fields.get(each, "-")
            for row in reading.rows
            for each in ("title", "date", "issuer", "number")
        )
        how = f"left out. {reading.problem}" if reading.problem else f"a document: {'; '.join(facts)}"
        click.echo(f"{name}: {how}", err=to_stderr)
    elif reading.columns:
        kind = (
            f"an export of {reading.tool}; "
            if reading.tool
            else "the metadata of documents; " * reading.describes
        )
        click.echo(f"{name}: {kind}columns are read as", err=to_stderr)
    for column in reading.columns:
        example = next(iter(reading.examples.get(column.name, [])), "")
        role = f"labels of {column.field}" if column.role == DIMENSION else column.role
        click.echo(f"  {column.name} → {role}: {example[:50]!r}", err=to_stderr)
    if refusal:
        raise Refusal(refusal)
    columns = {column.name: column.role for column in reading.columns}
    return {"name": name, "columns": columns, "problem": reading.problem or None}


def run_with_progress(job: Job) -> str:
    last_step = None

    def show(fraction: float, message: str) -> None:
        nonlocal last_step
        if last_step != (step := (int(fraction * 10), message)):
            last_step = step
            click.echo(f"{fraction:4.0%} {message}", err=True)

    return run_here(job, show)


def finish(as_json: bool, message: str, **facts: Any) -> None:
    click.echo(json.dumps({"message": message, **facts}, ensure_ascii=False) if as_json else message)
