"""Which workers are alive. Each touches a file, which keeps idle workers off the database."""

import time
from pathlib import Path

from django.conf import settings

BEAT_SECONDS = 2
ABSENT_AFTER_SECONDS = 15


def _sign_of_life(queue: str) -> Path:
    return settings.HOME / f"worker-{queue}.alive"


def mark_alive(queue: str) -> None:
    _sign_of_life(queue).touch()


def is_alive(queue: str) -> bool:
    path = _sign_of_life(queue)
    return path.exists() and time.time() - path.stat().st_mtime < ABSENT_AFTER_SECONDS
