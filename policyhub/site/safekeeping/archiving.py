"""Writing one project's archive. It holds no password, token or key, so a manager may carry it away."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import connection, connections
from django.db.migrations.loader import MigrationLoader
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from annotation.exchange.coders import is_placeholder, name_among
from annotation.review.models import Claim
from modeling.models import Inquiry, Trial
from policyhub.core.jobs.run import Listener
from policyhub.core.models import Job, Project, User
from policyhub.site.safekeeping import belongings, container
from policyhub.site.safekeeping.container import Model, columns_of

FLEETING = (Claim, Inquiry, Trial)


def proof_of(user: User) -> str:
    """Only this site can tell from it which account is meant."""
    return salted_hmac("archived-account", f"{user.pk} {user.date_joined}", algorithm="sha256").hexdigest()


def write_archive(project: Project, target: Path, progress: Listener) -> dict[str, int]:
    """As it stands at one moment. Returns the number of rows in each table."""
    migrations = container.applied_migrations(MigrationLoader(connection))
    own = [model for model in belongings.tables() if model not in FLEETING]
    with (
        tempfile.TemporaryDirectory(prefix="archive-", dir=settings.HOME) as held,
        container.writer_of(target) as writer,
        ThreadPoolExecutor(1) as beside,  # progress is a write, which the snapshot's connection cannot make
    ):

        def report(done: int, step: str = _("Writing the archive")) -> Callable[[], None]:
            return lambda: beside.submit(progress, 0.9 * done / len(own), step).result()

        try:
            container.hold_files(Path(held), belongings.paths_of(project, belongings.STORED))
            with container.snapshot():
                container.hold_files(Path(held), belongings.paths_of(project, belongings.STORED))
                people = list(belongings.people_of(project))
                writer.add_table(User, _stand_ins(project, people), report(0))
                for done, model in enumerate(own):
                    writer.add_table(model, _rows(project, model), report(done))
        finally:
            beside.submit(connections.close_all)
        for model in container.ours(apps):
            if model._meta.label not in writer.tables:
                writer.add_table(model, [], report(0))
        progress(0.9, _("Packing the files"))
        accounts = {each.pk: {"proof": proof_of(each)} for each in people if not is_placeholder(each)}
        writer.finish(Path(held), migrations, project=project.name, accounts=accounts)
    return {label: table["rows"] for label, table in writer.tables.items()}


def _stand_ins(project: Project, people: list[User]) -> Iterator[list[Any]]:
    usernames = {each.username for each in people}
    for user in people:
        name = name_among(user, usernames)
        placeholder = User(user.pk, "!", username=f"{project.pk}:{name}", first_name=name, is_active=False)
        yield [getattr(placeholder, column) for column in columns_of(User)]


def _rows(project: Project, model: Model) -> Iterable[Sequence[Any]]:
    rows = belongings.rows_of(project, model)
    if model is not Job:
        return container.stored_rows(rows)
    # Without the job that writes this, and without what only this site's administrators may see.
    stored = container.stored_rows(rows.exclude(task__startswith=__package__))
    blanks = {"log": "", "arguments": {}}
    return (
        [blanks.get(name, value) for name, value in zip(columns_of(Job), row, strict=True)] for row in stored
    )
