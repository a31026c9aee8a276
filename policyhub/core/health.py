"""How the parts of a site are, for `policyhub doctor` and the health address."""

import shutil
import subprocess
import tempfile
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from django.conf import settings
from django.db import Error, connection

from policyhub.core.jobs import presence
from policyhub.core.jobs.lifecycle import QUEUES

OK, WARNING, FAILED = "ok", "warning", "failed"
LOW_DISK, FULL_DISK = 2**30, 2**24
SECONDS = 2


class Finding(NamedTuple):
    state: str
    detail: str


def findings() -> dict[str, Finding]:
    found = {"database": _database(), "broker": _broker(), "disk": _disk()}
    found |= {f"worker-{queue}": _running(queue) for queue in QUEUES}
    gpus = "; ".join(filter(None, presence.machines("gpu").values())) or local_gpus()
    found |= {"scheduler": _running(presence.SCHEDULER)}
    return found | {"gpu": Finding(OK, gpus or "none, so fine-tuning runs on the CPU")}


@cache
def local_gpus() -> str:
    """Asking torch would load it, for good."""
    with suppress(OSError, subprocess.SubprocessError):
        asked = ["nvidia-smi", "--query-gpu=name,memory.total", "--format=csv,noheader"]
        return "; ".join(subprocess.check_output(asked, encoding="utf-8", timeout=10).splitlines())
    return ""


def _database() -> Finding:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error as error:
        connection.close()
        return Finding(FAILED, str(error).partition("\n")[0])
    return Finding(OK, connection.display_name)


def _broker() -> Finding:
    if not settings.REDIS_URL:
        return Finding(OK, "files in the data folder")
    import redis

    try:
        with redis.from_url(
            settings.REDIS_URL, socket_timeout=SECONDS, socket_connect_timeout=SECONDS, retry=None
        ) as client:
            client.ping()
    except (redis.RedisError, ValueError) as error:
        return Finding(WARNING, f"Redis does not answer ({type(error).__name__}), so jobs wait")
    return Finding(OK, "Redis")


def _disk() -> Finding:
    try:
        free = shutil.disk_usage(settings.HOME).free
        with tempfile.TemporaryFile(dir=settings.HOME, buffering=0) as probe:
            probe.write(b"x")
    except OSError as error:
        return Finding(FAILED, f"{settings.HOME} cannot be written to: {error.strerror}")
    state = FAILED if free < FULL_DISK else WARNING if free < LOW_DISK else OK
    return Finding(state, f"{free / 2**30:.1f} GB free in {settings.HOME}")


def _running(role: str) -> Finding:
    found = presence.machines(role)
    return Finding(OK, f"on {', '.join(sorted(found))}") if found else Finding(WARNING, "none is running")
