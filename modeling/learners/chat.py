"""Asking a language model at an OpenAI-compatible address. A reply is paid for once, and kept."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import openai

from modeling.learners.errors import Unavailable

RETRIES = 6  # on rate limits and server errors, after the wait that the server asks for
SECONDS = 120
AT_ONCE = 4

Request = dict[str, Any]


class Chat:
    def __init__(self, address: str, model: str, key: str, cache: Path) -> None:
        self.model, self._address, self._key, self._cache = model, address, key, cache
        self.last_refusal = ""
        # A redirect would take the texts to an address that nobody chose.
        direct = openai.DefaultHttpxClient(follow_redirects=False)
        self._client = openai.OpenAI(
            base_url=address, api_key=key or "none", max_retries=RETRIES, timeout=SECONDS, http_client=direct
        )
        cache.parent.mkdir(parents=True, exist_ok=True)
        self._execute("CREATE TABLE IF NOT EXISTS replies (request BLOB PRIMARY KEY, reply TEXT)")

    def digest(self, request: Request) -> bytes:
        return hashlib.sha256(json.dumps([self._address, self.model, request]).encode()).digest()

    def cached(self) -> set[bytes]:
        return {digest for (digest,) in self._execute("SELECT request FROM replies")}

    def replies(self, requests: Sequence[Request]) -> Iterator[str]:
        """In their order. It is empty where the server refused that one text."""
        distinct = {self.digest(request): request for request in requests}
        threads = ThreadPoolExecutor(AT_ONCE)
        try:
            coming = {digest: threads.submit(self._reply, digest, each) for digest, each in distinct.items()}
            yield from (coming[self.digest(request)].result() for request in requests)
        finally:
            threads.shutdown(cancel_futures=True)

    def _reply(self, digest: bytes, request: Request) -> str:
        if kept := self._execute("SELECT reply FROM replies WHERE request = ?", digest):
            return str(kept[0][0])
        try:
            reply = (
                self._client.chat.completions.create(model=self.model, **request).choices[0].message.content
            )
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:  # too long, or filtered
            self.last_refusal = self._told(error)
            return ""
        except openai.OpenAIError as error:
            raise Unavailable(self._told(error)) from None
        except (AttributeError, TypeError, IndexError, ValueError):
            raise Unavailable("its reply is no chat completion") from None
        if not isinstance(reply, str) or not reply:
            return ""
        self._execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", digest, reply)
        return reply

    def _told(self, error: Exception) -> str:
        """Some servers repeat the key in their errors."""
        return (str(error).replace(self._key, "…") if self._key else str(error))[:300]

    def _execute(self, statement: str, *values: object) -> list[tuple]:
        with closing(sqlite3.connect(self._cache, timeout=60)) as database, database:
            return database.execute(statement, values).fetchall()
