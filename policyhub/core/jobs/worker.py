"""The Celery application and its one task."""

from celery import Celery

from policyhub.core.jobs import lifecycle, processes

app = Celery("policyhub")
app.config_from_object("django.conf:settings", namespace="CELERY")


@app.task
def run_job(job_id: int) -> None:
    """Each job gets a process of its own: ML libraries never give their memory back."""
    job = lifecycle.claim(job_id)
    if job and processes.start_command("run_job", str(job.pk)).wait():
        lifecycle.interrupted(job)
