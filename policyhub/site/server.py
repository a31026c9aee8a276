"""`policyhub serve`: the web server, a worker for each queue, and the scheduler."""

import ipaddress
import logging
import socket
import threading

import click
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.urls import reverse
from waitress.server import create_server

from modeling import triggers
from policyhub.core import accounts
from policyhub.core.errors import Refusal
from policyhub.core.jobs import lifecycle, processes

WEB_THREADS = 4
ROUND_SECONDS = 3

logger = logging.getLogger(__name__)


def serve(host: str, port: int) -> None:
    listener = _listen(host, port)
    address, port = listener.getsockname()[:2]
    bound = ipaddress.ip_address(address)
    name = "localhost" if bound.is_unspecified else f"[{host}]" if ":" in host else host
    # On a network, people reach it by names that cannot be known here.
    settings.ALLOWED_HOSTS = [*settings.LOOPBACK_HOSTS, name] if bound.is_loopback else ["*"]
    server = create_server(get_wsgi_application(), sockets=[listener], threads=WEB_THREADS, ident="")

    stopping = threading.Event()
    supervisor = threading.Thread(target=_supervise, args=[stopping])
    try:
        supervisor.start()
        site = f"http://{name}:{port}"
        click.echo(f"PolicyHub is running at {site}/ with its data in {settings.HOME}. Ctrl-C stops it.")
        if not bound.is_loopback:
            click.echo(
                f"Others reach it by this computer's name ({socket.gethostname()}) or address, over plain "
                "HTTP: use it only on a network that you trust."
            )
        if token := accounts.setup_token():
            link = site + reverse("setup", args=[token])
            click.echo(f"Make the first administrator with this one-time link:\n\n  {link}\n")
        server.run()
    finally:
        stopping.set()
        supervisor.join()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise Refusal(
            f"Cannot listen on {host}:{port} ({error.strerror}). Try another --port or --host."
        ) from error


def _supervise(stopping: threading.Event) -> None:
    """Keep the workers alive, send stale jobs again, and start scheduled training."""
    workers = {queue: processes.start_command("run_worker", queue) for queue in lifecycle.QUEUES}
    while not stopping.wait(ROUND_SECONDS):
        try:
            for queue, worker in workers.items():
                if worker.poll() is not None:
                    workers[queue] = processes.start_command("run_worker", queue)
            lifecycle.recover()
            triggers.retrain_on_schedule()
        except Exception:
            logger.exception("The scheduler's round failed")
            connection.close()
    # A job's own process sees its worker go, and puts the job back for the next start.
    for worker in workers.values():
        worker.kill()
        worker.wait()
