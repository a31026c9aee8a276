"""The web server, the workers and the scheduler: together in `serve`, or each in a process of its own."""

import ipaddress
import logging
import socket
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import click
import psutil
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.urls import reverse
from waitress.server import create_server

from modeling import triggers
from policyhub.core import accounts
from policyhub.core.errors import Refusal
from policyhub.core.jobs import lifecycle, presence, processes
from policyhub.site.safekeeping.jobs import reopen_abandoned

WEB_THREADS = 4
ROUND_SECONDS = 3

logger = logging.getLogger(__name__)


@dataclass
class Staff:
    """What a process looks after: a worker for each of these queues, and perhaps the schedule."""

    queues: Sequence[str]
    schedules: bool
    stopping: threading.Event = field(default_factory=threading.Event)

    def work(self) -> None:
        workers = {queue: processes.start_command("run_worker", queue) for queue in self.queues}
        try:
            while not self.stopping.is_set():
                try:
                    for queue, worker in workers.items():
                        if worker.poll() is not None:
                            workers[queue] = processes.start_command("run_worker", queue)
                    if self.schedules:
                        presence.mark_alive(presence.SCHEDULER)
                        lifecycle.recover()
                        triggers.retrain_on_schedule()
                        reopen_abandoned()
                except Exception:
                    logger.exception("The scheduler's round failed")
                    connection.close()
                self.stopping.wait(ROUND_SECONDS)
        except KeyboardInterrupt:
            pass
        finally:
            # A job's own process sees its worker go, and puts the job back. A container must last that long.
            jobs = psutil.Process().children(recursive=True)
            for worker in workers.values():
                worker.kill()
                worker.wait()
            psutil.wait_procs(jobs, timeout=2)


def serve(host: str, port: int, staff: Staff) -> None:
    listener = _listen(host, port)
    address, port = listener.getsockname()[:2]
    bound = ipaddress.ip_address(address)
    name = "localhost" if bound.is_unspecified else f"[{host}]" if ":" in host else host
    # On a network, people reach it by names that cannot be known here.
    is_open = not (bound.is_loopback or settings.SITE_URL)
    settings.ALLOWED_HOSTS = ["*"] if is_open else [*settings.ALLOWED_HOSTS, name]
    scheme = urlsplit(settings.SITE_URL).scheme or "http"  # a proxy's word for it is not needed
    server = create_server(
        get_wsgi_application(), sockets=[listener], threads=WEB_THREADS, ident="", url_scheme=scheme
    )

    supervisor = threading.Thread(target=staff.work)
    try:
        supervisor.start()
        site = f"http://{name}:{port}"
        click.echo(f"PolicyHub is running at {site}/ with its data in {settings.HOME}. Ctrl-C stops it.")
        if is_open:
            click.echo(
                f"Others reach it by this computer's name ({socket.gethostname()}) or address, over plain "
                "HTTP: use it only on a network that you trust."
            )
        if token := accounts.setup_token():
            link = (settings.SITE_URL or site) + reverse("setup", args=[token])
            click.echo(f"Make the first administrator with this one-time link:\n\n  {link}\n")
        server.run()
    finally:
        staff.stopping.set()
        supervisor.join()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise Refusal(
            f"Cannot listen on {host}:{port} ({error.strerror}). Try another --port or --host."
        ) from error
