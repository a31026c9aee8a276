import json
import random
import re
from pathlib import Path

from benchmarks.harness import Client
from benchmarks.peers.product import LABELS, Product, Save
from tests.running import PASSWORD

STREAM = {
    "ordering": [],
    "selectedItems": {"all": True, "excluded": []},
    "filters": {"conjunction": "and", "items": []},
}


class LabelStudio(Product):
    name, requirements = "Label Studio", ("label-studio==1.23.2",)
    variables = {
        "COLLECT_ANALYTICS": "false",
        "LATEST_VERSION_CHECK": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
    }
    next_key, text_selector = "Control+Enter", "[class*=richtext__container]"

    def start(self) -> None:
        where = ["--internal-host", "127.0.0.1", "--port", self.port, "--data-dir", self.folder / "data"]
        self.launch(self.program("label-studio"), "start", "--no-browser", *where, HOME=str(self.folder))
        self.wait_for_page("/user/login/")

    def set_up(self, table: Path) -> None:
        self.manager = self.person("manager")
        choices = "".join(f'<Choice value="{label}"/>' for label in LABELS)
        view = '<Text name="text" value="$text"/>'
        view += f'<Choices name="topic" toName="text" choice="multiple">{choices}</Choices>'
        self.manager.call("/api/projects", title="bench", label_config=f"<View>{view}</View>")

    def load(self, table: Path) -> None:
        sent = json.loads(
            self.manager.upload("/api/projects/1/import?commit_to_project=false", table, table.name)
        )
        self.manager.call(
            "/api/projects/1/reimport", file_upload_ids=sent["file_upload_ids"], files_as_tasks_list=True
        )

    def person(self, name: str) -> Client:
        client = Client(self.url, csrf_cookie="csrftoken")
        page = client.request("/user/signup/").decode()
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page)[1]
        answers = {"how_find_us": "Search engine", "csrfmiddlewaretoken": token}
        client.form("/user/signup/", email=f"{name}@example.org", password=PASSWORD, **answers)
        return client

    def saver(self, client: Client, place: int) -> Save:
        def next_task() -> int:
            return client.call("/api/dm/actions?id=next_task&project=1", **STREAM)["id"]

        hand = [next_task()]

        def save() -> int:
            value = {"choices": [random.choice(LABELS)]}
            result = [{"from_name": "topic", "to_name": "text", "type": "choices", "value": value}]
            client.call(
                f"/api/tasks/{hand[0]}/annotations?project=1", result=result, lead_time=1, project="1"
            )
            hand.append(next_task())
            return hand.pop(0)

        return save

    def labelling_page(self) -> str:
        return "/projects/1/data?labeling=1"

    def export(self) -> bytes:
        return self.manager.request("/api/projects/1/export?exportType=CSV&download_all_tasks=true")
