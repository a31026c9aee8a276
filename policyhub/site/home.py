"""The folder that holds all state: POLICYHUB_HOME."""

import os
import secrets
from pathlib import Path

from filelock import FileLock


def prepare_home() -> Path:
    home = Path(os.environ.get("POLICYHUB_HOME") or "~/.policyhub").expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Child processes must find the same folder, whatever their working directory.
    os.environ["POLICYHUB_HOME"] = str(home)
    return home


def secret_key(home: Path) -> str:
    """Read this installation's key, making it at first start."""
    path = home / "secret-key"
    with FileLock(home / "secret-key.lock"):
        path.touch(mode=0o600)
        if not path.stat().st_size:
            path.write_text(secrets.token_urlsafe(50), encoding="ascii")
        return path.read_text(encoding="ascii").strip()
