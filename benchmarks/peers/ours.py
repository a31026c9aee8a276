import re
import time
from pathlib import Path

from benchmarks.harness import Annotator, Client, import_by_page, invited, wait_for_jobs
from benchmarks.peers.product import LABELS, Product, Save
from tests.running import COMMAND, ROOT, until


class PolicyHub(Product):
    """It retrains as the answers come, as by default; but on TF-IDF alone, with embeddings off."""

    name, text_selector = "PolicyHub", ".passage"

    def start(self) -> None:
        variables = {"POLICYHUB_HOME": str(self.folder / "home"), "PYTHONPATH": str(ROOT)}
        self.launch(*COMMAND, "serve", "--port", self.port, **variables)
        self.wait_for_page("/sign-in/")

    def set_up(self, table: Path) -> None:
        link = until(lambda: re.search(r"\S+/setup/\S+", (self.folder / "log").read_text()))[0]
        self.manager = manager = Client(self.url)
        manager.become_administrator(link)
        manager.form("/new-project/", title="p", name="p")
        book = {"name": "Topics", "scope": "passages", "dimension": "topic", "multi_label": "on"}
        manager.form("/projects/p/codebook/new/", **book, labels="\n".join(LABELS))
        manager.form("/projects/p/rounds/", plan="", per_unit="1", double_percent="0")  # as the peers do

    def load(self, table: Path) -> None:
        progress = import_by_page(self.manager, table)
        until(lambda: b"Units added" in self.manager.request(progress) or time.sleep(0.1), 3000)

    def rest(self) -> None:
        wait_for_jobs(self.manager, lambda: time.sleep(0.5), 3000)
        super().rest()

    def person(self, name: str) -> Client:
        return invited(self.manager, self.url, name)

    def saver(self, client: Client, place: int) -> Save:
        annotator = Annotator(client, "p")

        def save() -> int:
            item = annotator.reply["hand"][0]["item"]
            annotator.answer()
            return item

        return save

    def labelling_page(self) -> str:
        return "/projects/p/label/"

    def export(self) -> bytes:
        return self.manager.request("/projects/p/export/?download")
