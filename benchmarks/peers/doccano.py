import io
import json
import os
import random
import time
import zipfile
from itertools import count
from pathlib import Path

from benchmarks.harness import Client
from benchmarks.peers.product import LABELS, Product, Save
from tests.running import PASSWORD, until

PROJECT = "/v1/projects/1"


class Doccano(Product):
    # Its own bounds let in a marshmallow and a NumPy with which it cannot start.
    name, requirements = "doccano", ("doccano==1.8.4", "marshmallow<4", "numpy<2")
    assigns, next_key, text_selector = False, "ArrowRight", ".v-card__text.title"

    def _command(self, *arguments: object):
        return self.launch(self.program("doccano"), *arguments, DOCCANO_HOME=str(self.folder))

    def start(self) -> None:
        self._command("init").wait()
        self._command("createuser", "--username", "admin", "--password", PASSWORD).wait()
        self._command("task")
        # What `doccano webserver` runs, but on loopback alone.
        serve = (
            "import django, sys, backend.cli; from gunicorn.app.wsgiapp import run; "
            "sys.argv += ['--chdir', backend.cli.base, 'config.wsgi']; run()"
        )
        options = ["--bind", f"127.0.0.1:{self.port}", "--workers", 2 * os.cpu_count() + 1]
        self.launch(self.program("python"), "-c", serve, *options, DOCCANO_HOME=str(self.folder))
        self.wait_for_page("/")

    def _signed_in(self, name: str) -> Client:
        client = Client(self.url, csrf_cookie="csrftoken")
        client.call("/v1/auth/login/", username=name, password=PASSWORD)
        return client

    def set_up(self, table: Path) -> None:
        self.manager = manager = self._signed_in("admin")
        kind = {"project_type": "DocumentClassification", "resourcetype": "TextClassificationProject"}
        kind["collaborative_annotation"] = True  # or its export would write a file for each member
        manager.call("/v1/projects", name="bench", description="bench", guideline="", **kind)
        keys = "1234567890abcde"
        self.label_ids = [
            manager.call(f"{PROJECT}/category-types", text=label, suffix_key=key)["id"]
            for label, key in zip(LABELS, keys, strict=True)
        ]

    def _wait(self, task: dict) -> None:
        def is_ready() -> bool:
            time.sleep(0.1)
            return json.loads(self.manager.request(f"/v1/tasks/status/{task['task_id']}"))["ready"]

        until(is_ready, 3000)

    def load(self, table: Path) -> None:
        upload = self.manager.upload("/v1/fp/process/", table, "filepond").decode()
        columns = {"column_data": "text", "column_label": "labels", "delimiter": ",", "encoding": "utf_8"}
        self._wait(
            self.manager.call(
                f"{PROJECT}/upload",
                uploadIds=[upload],
                format="CSV",
                task="DocumentClassification",
                **columns,
            )
        )

    def person(self, name: str) -> Client:
        user = self.manager.call("/v1/users/create", username=name, password1=PASSWORD, password2=PASSWORD)
        roles = {each["name"]: each["id"] for each in json.loads(self.manager.request("/v1/roles"))}
        self.manager.call(
            f"{PROJECT}/members", user=user["id"], role=roles["project_admin"]
        )  # who sees every text
        return self._signed_in(name)

    def saver(self, client: Client, place: int) -> Save:
        offsets = count(300 * place)

        def next_example() -> int:
            page = json.loads(client.request(f"{PROJECT}/examples?limit=1&offset={next(offsets)}"))
            return page["results"][0]["id"]

        hand = [next_example()]

        def save() -> int:
            client.call(f"{PROJECT}/examples/{hand[0]}/categories", label=random.choice(self.label_ids))
            client.call(f"{PROJECT}/examples/{hand[0]}/states")
            hand.append(next_example())
            return hand.pop(0)

        return save

    def labelling_page(self) -> str:
        return "/projects/1/text-classification?page=200"

    def export(self) -> bytes:
        self._wait(task := self.manager.call(f"{PROJECT}/download", format="CSV", exportApproved=False))
        with zipfile.ZipFile(
            io.BytesIO(self.manager.request(f"{PROJECT}/download?taskId={task['task_id']}"))
        ) as files:
            return files.read(files.namelist()[0])
