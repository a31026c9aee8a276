import gc
import os
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from policyhub.core.jobs import lifecycle, processes, run
from policyhub.core.models import Job


class Command(BaseCommand):
    help = "Do one job that a worker has claimed."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("job_id", type=int)
        parser.add_argument("--parent", type=int, required=True)

    def handle(self, *, job_id: int, parent: int, **options: Any) -> None:
        if hasattr(os, "nice"):
            os.nice(5)  # annotators come first
        gc.set_threshold(200_000)  # this process ends with its job
        job = Job.objects.get(pk=job_id)
        processes.exit_with(parent, last_words=lambda: lifecycle.interrupted(job))
        run.execute(job)
