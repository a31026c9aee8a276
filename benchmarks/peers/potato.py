import csv
import json
import random
import re
from pathlib import Path

from benchmarks.harness import Client
from benchmarks.peers.product import LABELS, Product, Save
from tests.running import PASSWORD


class Potato(Product):
    """It reads its texts when it starts, so a second start is its import."""

    name, requirements = "Potato", ("potato-annotation==2.12.1",)
    next_key, text_selector = "ArrowRight", "#text-content"

    def start(self) -> None:
        with (first := self.folder / "first.csv").open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows([["id", "text"], ["a", "text"]])
        self._serve(first)

    def _serve(self, table: Path) -> None:
        scheme = {"annotation_type": "multiselect", "name": "topic", "description": "Topic", "labels": LABELS}
        settings = {
            "annotation_task_name": "bench",
            "task_dir": ".",
            "output_annotation_dir": f"answers-{table.stem}",
            "data_files": [table.name],
            "item_properties": {"id_key": "id", "text_key": "text"},
            "user_config": {"allow_all_users": True},
            "max_annotations_per_item": 1,
            "max_annotations_per_user": 1000,  # or the first person is given every text, which takes minutes
            "annotation_schemes": [scheme | {"sequential_key_binding": True}],
        }
        (self.folder / "config.yaml").write_text(json.dumps(settings), encoding="utf-8")
        self.launch(
            self.program("potato"), "start", "config.yaml", "--host", "127.0.0.1", "--port", self.port
        )
        self.wait_for_page("/")

    def set_up(self, table: Path) -> None:
        self.stop()
        (self.folder / table.name).hardlink_to(table)

    def load(self, table: Path) -> None:
        self._serve(table)

    def person(self, name: str) -> Client:
        client = Client(self.url)
        client.form("/register", email=name, action="signup", **{"pass": PASSWORD})
        return client

    def saver(self, client: Client, place: int) -> Save:
        def shown(page: bytes) -> str:
            return re.search(r'id="instance_id"[^>]*value="(.*?)"', page.decode())[1]

        hand = [shown(client.request("/annotate"))]

        def save() -> str:
            label = random.choice(LABELS)
            client.call(
                "/updateinstance",
                instance_id=hand[0],
                annotations={f"topic:{label}": label},
                span_annotations=[],
            )
            onward = json.dumps({"action": "next_instance", "instance_id": hand[0]}).encode()
            hand.append(shown(client.request("/annotate", onward, "application/json")))
            return hand.pop(0)

        return save

    def labelling_page(self) -> str:
        return "/annotate"
