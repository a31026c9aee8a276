"""Build steps: compile the translations, and move the templates into the wheel's `policyhub`."""

from pathlib import Path
from typing import Any

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PolicyHubBuild(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        for source in root.glob("policyhub/locale/*/LC_MESSAGES/*.po"):
            with source.open("rb") as messages, source.with_suffix(".mo").open("wb") as compiled:
                write_mo(compiled, read_po(messages))
        build_data["artifacts"].append("*.mo")
        # An editable install reads them in place; a copy would hide every edit.
        if version != "editable":
            build_data["force_include"][str(root / "templates")] = "policyhub/templates"
