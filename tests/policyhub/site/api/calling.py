import json

from django.test import Client

from policyhub.core import tokens


class Caller:
    """One person's program. It has no session and no CSRF token."""

    def __init__(self, user, project="health"):
        self.client = Client(
            enforce_csrf_checks=True,
            headers={"Authorization": f"Bearer {tokens.issue(user, str(user.tokens.count()))}"},
        )
        self.base = f"/api/v1/projects/{project}/"

    def send(self, method, address, body=None, **query):
        path = address if address.startswith(("/", "http")) else self.base + address
        content = body if isinstance(body, str) else json.dumps(body) if body is not None else ""
        return self.client.generic(method, path, content, "application/json", query_params=query or None)

    def get(self, address, status=200, **query):
        return _content(self.send("GET", address, **query), status)

    def post(self, address, body=None, status=200, **query):
        return _content(self.send("POST", address, body, **query), status)

    def every(self, address, **query):
        page = self.get(address, **query)
        yield from page["results"]
        while page["next"]:
            yield from (page := self.get(page["next"]))["results"]


def _content(reply, status):
    assert reply.status_code == status, reply.content.decode()
    return b"".join(reply.streaming_content) if reply.streaming else reply.json() if reply.content else None
