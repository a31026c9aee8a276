import os
import threading
import time
import warnings
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from policyhub.core.health import local_gpus
from policyhub.core.jobs import lifecycle, presence, processes
from policyhub.core.jobs.worker import app


class Command(BaseCommand):
    help = "Run a Celery worker for one queue."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queue", choices=lifecycle.QUEUES)
        parser.add_argument("--parent", type=int, required=True)

    def handle(self, *, queue: str, parent: int, **options: Any) -> None:
        def beat() -> None:
            while True:
                presence.mark_alive(queue, local_gpus() if queue == "gpu" else "")
                time.sleep(presence.BEAT_SECONDS)

        # Celery's warning to root would bury the first administrator's link, in advice that does not apply.
        warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
        os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would load every page, and keep it in memory
        processes.exit_with(parent)
        threading.Thread(target=beat, daemon=True).start()
        alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        app.worker_main(["--quiet", "worker", "--pool=solo", f"--queues={queue}", *alone])
