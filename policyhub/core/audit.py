"""The audit log: who changed a project, or took data out of it. Answers are their own record."""

from collections.abc import Mapping
from typing import Any

from django.utils.text import Truncator

from policyhub.core.models import Event, Project, User

Action = Event.Action
MAX_LENGTH = 1000


def record(project: Project, author: User | None, action: Action, *about: object) -> None:
    """With no author, it was done on the server, as by a command."""
    words = " · ".join(filter(None, map(str, about))).replace("\0", "")
    words = words.encode(errors="surrogateescape").decode(
        errors="replace"
    )  # a file's name under an ASCII locale
    about_text = Truncator(words[: 2 * MAX_LENGTH]).chars(MAX_LENGTH, truncate="…")
    Event.objects.create(project=project, author=author, action=action, about=about_text)


def settings_of(values: Mapping[str, Any]) -> str:
    """Those that are set."""
    return ", ".join(f"{name}: {value}" for name, value in values.items() if value not in (None, "", [], {}))
