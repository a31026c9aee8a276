import uuid

from django.test import Client

from annotation.coding.api import owner_of


class Page:
    """Makes the calls of one person's labelling page."""

    def __init__(self, codebook, user):
        self.codebook, self.owner, self.client = codebook, owner_of(user), Client()
        self.client.force_login(user)

    def post(self, path, **body):
        address = f"/api/projects/health/codebooks/{self.codebook.pk}/{path}/"
        return self.client.post(address, {"owner": self.owner} | body, "application/json")

    def call(self, path, **body):
        reply = self.post(path, **body)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def hand(self, **body):
        return self.call("next", **body)["hand"]

    def answer(self, item, labels, **body):
        self.codebook.refresh_from_db()
        revision = self.codebook.revision
        return self.call(
            "answers", item=item, labels=labels, revision=revision, key=str(uuid.uuid4()), **body
        )
