"""Child processes that never outlive their parent, on any system."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable

import psutil


def start_command(*arguments: str) -> subprocess.Popen[bytes]:
    """Run one of the management commands. -P keeps the working directory's files from shadowing ours."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "django", *arguments, "--parent", str(os.getpid())],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        # Ctrl-C reaches the parent alone, which decides how to stop. In a session of its own, Linux would
        # ignore a job's lower priority.
        process_group=0,
    )


def exit_with(parent_id: int, last_words: Callable[[], None] = lambda: None) -> None:
    """End this process as soon as its parent has ended, however that came about."""

    def parent_lives(parent: psutil.Process) -> bool:
        return parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE

    def watch() -> None:
        try:
            parent = psutil.Process(parent_id)
            while parent_lives(parent):
                time.sleep(0.25)
        except psutil.NoSuchProcess:
            pass
        try:
            last_words()
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
