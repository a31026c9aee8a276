"""Which workers and schedulers are alive. Each touches a file, which keeps idle ones off the database."""

import socket
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from policyhub.core.files import replacing

SCHEDULER = "scheduler"  # the other roles are the queues
BEAT_SECONDS = 2
ABSENT_AFTER_SECONDS = 15


def _folder(role: str) -> Path:
    return settings.HOME / "alive" / role


def mark_alive(role: str, about: str = "") -> None:
    """A full disk must not end the process that could say so."""
    with suppress(OSError):
        path = _folder(role) / socket.gethostname()
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists() or path.read_text(encoding="utf-8") != about:
            with replacing(path) as stream:
                stream.write(about.encode())
        path.touch()


def machines(role: str) -> dict[str, str]:
    """Those on which it runs, by name, each with what it said of itself."""
    found = {}
    for path in _folder(role).glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime < ABSENT_AFTER_SECONDS and path.suffix != ".part":
                found[path.name] = path.read_text(encoding="utf-8")
    return found


def is_alive(role: str) -> bool:
    return bool(machines(role))
