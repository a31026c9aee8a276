"""What the benchmark asks of each product, and how a peer is installed and started."""

import os
import subprocess
import time
import venv
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path

import psutil

from benchmarks.harness import Client
from tests.running import ROOT, until
from tests.stacks import free_port

ENVIRONMENTS = Path(os.environ.get("PEERS", ROOT / ".peers"))
LABELS = [f"Instrument {number}" for number in range(15)]

Save = Callable[[], object]  # answers the text in hand, gets the next, and returns the answered one's id


class Product(ABC):
    name: str
    requirements: tuple[str, ...] = ()
    variables: dict[str, str] = {}
    assigns = True  # it means to give each text to one person
    choose_key, next_key = "1", "Enter"
    text_selector: str

    def __init__(self, folder: Path) -> None:
        self.folder, self.port, self._processes = folder, free_port(), []
        self.url = f"http://127.0.0.1:{self.port}"

    @classmethod
    def program(cls, name: str) -> Path:
        return ENVIRONMENTS / cls.requirements[0].partition("==")[0] / "bin" / name

    @classmethod
    def install(cls) -> None:
        if cls.requirements:
            if not cls.program("pip").exists():
                venv.create(cls.program("").parent, with_pip=True)
            subprocess.run(
                [cls.program("pip"), "install", "--quiet", *cls.requirements], env=cls.inherited(), check=True
            )

    @classmethod
    def inherited(cls) -> dict[str, str]:
        withheld = ("PYTHONPATH", "DJANGO_SETTINGS_MODULE", "DATABASE_URL", "REDIS_URL")
        return {name: value for name, value in os.environ.items() if name not in withheld} | cls.variables

    def launch(self, *command: object, **variables: str) -> subprocess.Popen:
        with (self.folder / "log").open("ab") as log:
            process = subprocess.Popen(
                list(map(str, command)),
                env=self.inherited() | variables,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        self._processes.append(process)
        return process

    def wait_for_page(self, path: str) -> None:
        def answers() -> bool:
            if self._processes[-1].poll() is not None:
                raise RuntimeError((self.folder / "log").read_text(errors="replace")[-2000:])
            with suppress(OSError, HTTPException):
                return Client(self.url).request(path) is not None
            return False

        until(answers, 600)

    def processes(self) -> list[psutil.Process]:
        tops = [psutil.Process(each.pid) for each in self._processes if each.poll() is None]
        return [process for top in tops for process in [top, *top.children(recursive=True)]]

    def memory(self) -> int:
        """Summed PSS."""
        total = 0
        for process in self.processes():
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
        return total

    def stop(self) -> None:
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()
        for each in self._processes:
            each.wait()

    def rest(self) -> None:
        """Until its background work has ended."""
        time.sleep(3)

    @abstractmethod
    def start(self) -> None:
        """On an empty folder, until the first page answers."""

    def set_up(self, table: Path) -> None:  # noqa: B027
        """An account, and a project with `LABELS`."""

    @abstractmethod
    def load(self, table: Path) -> None:
        """Until its texts can be labelled."""

    @abstractmethod
    def person(self, name: str) -> Client:
        """A new annotator, signed in."""

    @abstractmethod
    def saver(self, client: Client, place: int) -> Save:
        """`place` tells people apart, where the product does not."""

    @abstractmethod
    def labelling_page(self) -> str: ...

    def export(self) -> bytes | None:
        """Every text with its labels, if a page offers that."""
        return None
