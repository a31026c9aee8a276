"""kombu's filesystem transport, changed so that a worker never reads half a message."""

import json
import time
import uuid
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps

from policyhub.core.files import replacing


class Channel(filesystem.Channel):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.control_folder.mkdir(parents=True, exist_ok=True)

    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        name = f"{time.time_ns()}_{uuid.uuid4()}.{queue}.msg"
        with replacing(Path(self.data_folder_out, name)) as stream:
            stream.write(dumps(payload).encode())

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        try:
            return super()._get(queue)
        except json.JSONDecodeError:
            # A damaged message would stop the worker. Its job is sent again.
            raise Empty from None


class Transport(filesystem.Transport):
    Channel = Channel
