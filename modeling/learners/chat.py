"""Asking a language model at an OpenAI-compatible address. A reply is paid for once, and kept."""

import asyncio
import hashlib
import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import openai

from modeling.learners.errors import Unavailable
from modeling.learners.examples import Progress

RETRIES = 6  # on rate limits and server errors, after the wait that the server asks for
SECONDS = 120
AT_ONCE = 4

Request = dict[str, Any]


class Chat:
    def __init__(self, address: str, model: str, key: str, cache: Path) -> None:
        self.model, self._address, self._key, self._cache = model, address, key, cache
        self.last_refusal = ""
        cache.parent.mkdir(parents=True, exist_ok=True)
        self._execute("CREATE TABLE IF NOT EXISTS replies (request BLOB PRIMARY KEY, reply TEXT)")

    def digest(self, request: Request) -> bytes:
        return hashlib.sha256(json.dumps([self._address, self.model, request]).encode()).digest()

    def cached(self) -> set[bytes]:
        return {digest for (digest,) in self._execute("SELECT request FROM replies")}

    def replies(self, requests: Sequence[Request], progress: Progress) -> list[str]:
        """A reply is empty where the server refused that one text. If `progress` raises, it stops at once."""
        distinct = {self.digest(request): request for request in requests}
        # A redirect would take the texts to an address that nobody chose.
        direct = openai.DefaultAsyncHttpxClient(follow_redirects=False)
        client = openai.AsyncOpenAI(
            base_url=self._address,
            api_key=self._key or "none",
            max_retries=RETRIES,
            timeout=SECONDS,
            http_client=direct,
        )
        waiting, found = iter(distinct.items()), dict[bytes, str]()

        async def ask() -> None:
            for digest, request in waiting:
                found[digest] = await self._reply(client, digest, request)

        with asyncio.Runner() as runner:
            askers = [runner.get_loop().create_task(ask()) for _each in range(AT_ONCE)]
            try:
                while not all(each.done() for each in askers):
                    progress(len(found) / max(1, len(distinct)))
                    runner.run(asyncio.wait(askers, timeout=0.3))
                    for each in filter(asyncio.Task.done, askers):
                        each.result()
            finally:
                for each in askers:
                    each.cancel()
                runner.get_loop().run_until_complete(asyncio.gather(*askers, return_exceptions=True))
                runner.run(client.close())
        return [found[self.digest(request)] for request in requests]

    async def _reply(self, client: openai.AsyncOpenAI, digest: bytes, request: Request) -> str:
        if kept := self._execute("SELECT reply FROM replies WHERE request = ?", digest):
            return str(kept[0][0])
        try:
            completion = await client.chat.completions.create(model=self.model, **request)
            reply = completion.choices[0].message.content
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
