"""Long writing, in batches between which annotators' saves get through."""

import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from django.utils import timezone

from annotation.coding.models import Lease
from policyhub.core.jobs.run import Run

T = TypeVar("T")

BATCH_SIZE = 500
LARGER_WHEN_ALONE = 10  # each commit rewrites much of the indexes on random keys
PAUSE_SECONDS = 0.03  # longer than SQLite's sleep between the first tries of a waiting writer


def someone_is_labelling() -> bool:
    return Lease.objects.filter(expires_at__gt=timezone.now(), lent=False).exists()


def make_way() -> None:
    if someone_is_labelling():
        time.sleep(PAUSE_SECONDS)


def in_batches(
    run: Run,
    values: Sequence[T],
    message: str,
    span: tuple[float, float],
    size: int = BATCH_SIZE,
    grows: bool = False,
) -> Iterator[list[T]]:
    """With progress. `grows` is for plain inserts, which are quick even in larger batches."""
    done = 0
    while done < len(values):
        run.progress(span[0] + (span[1] - span[0]) * done / len(values), message)
        if done:
            make_way()
        step = size * LARGER_WHEN_ALONE if grows and not someone_is_labelling() else size
        yield list(values[done : done + step])
        done += step
