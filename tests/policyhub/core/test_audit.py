import json
import logging

import pytest

from annotation.coding.models import Item
from policyhub.core import accounts, tokens
from policyhub.core.logs import without_secrets
from tests.steps import choice, codebook_of, load, records, run_waiting_jobs, table

BASE = "/projects/health/"


def test_the_log_says_who_changed_what_and_who_took_data_out(client, project, cast):

    load(project, table([["text", "labels"], ["甲", "A"], ["乙", "B"]]))
    load(cast.other, table([["text"], ["丙"]]), name="secret.csv")
    codebook, item = codebook_of(project), Item.objects.first()
    client.force_login(cast.reviewer)
    decision = {
        "labels": json.dumps(choice(codebook, "B")),
        "revision": 1,
        "seen_at": item.decisions.get().created_at,
    }
    client.post(f"{BASE}units/{item.pk}/", decision)
    client.force_login(cast.manager)
    client.post(f"{BASE}team/", {"username": "ann", "role": 2, "change": ""})
    client.post(f"{BASE}team/", {"username": "no spaces", "role": 2})  # refused, so not logged
    client.post(f"{BASE}rounds/", {"plan": "", "per_unit": 2, "double_percent": 0})
    client.post(
        f"{BASE}documents/change/", {"action": "screen", "reason": "无关", "documents": item.unit.document_id}
    )
    client.post(f"{BASE}settings/", {"title": "=SUM(1)"})
    client.get(f"{BASE}export/?download=xlsx")
    run_waiting_jobs()

    logged = records(b"".join(client.get(f"{BASE}audit/?download").streaming_content))
    assert [(row["author"], row["action"]) for row in reversed(logged)] == [
        ("", "import"),
        ("", "codebook"),
        ("reviewer", "decision"),
        *[("manager", action) for action in ("role", "plan", "documents", "title", "download", "download")],
    ]
    about = {row["action"]: row["about"] for row in logged}
    assert (about["decision"], about["role"]) == ("1 · B", "ann · Reviewer")
    assert "1 → 2" in about["plan"] and "无关" in about["documents"]
    page = client.get(f"{BASE}audit/?author={cast.reviewer.pk}").text
    assert "1 · B" in page and "ann · Reviewer" not in page


def test_a_failing_request_logs_no_link_and_no_token(client, cast, monkeypatch):
    lines, secret = [], tokens.issue(cast.ann, "x")
    [handler, *_pytests] = logging.getLogger().handlers
    monkeypatch.setattr(handler, "emit", lambda record: lines.append(handler.format(record)))

    def fail(*given, **more):
        raise RuntimeError(f"postgres://policyhub:pa/ss@db/name, {secret}")

    monkeypatch.setattr("policyhub.core.views.accounts.Join.get_user", fail)
    client.raise_request_exception = False
    assert client.get(link := accounts.password_path(cast.ann)).status_code == 500
    assert "/join/" in lines[0] and "RuntimeError" in lines[0]
    assert not any(each in lines[0] for each in (link.split("/")[-2], secret[10:], "pa/ss"))


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("GET /setup/0123abc/", "GET /setup/…/"),
        ("redis://:secret@host:6379/0 is down", "redis://…@host:6379/0 is down"),
        ("401: sk-0123456789 is wrong", "401: … is wrong"),
        ("https://example.org:8000/a?b=c", "https://example.org:8000/a?b=c"),
    ],
)
def test_other_secrets_are_taken_out(monkeypatch, line, kept):
    monkeypatch.setenv("POLICYHUB_LLM_KEY", "sk-0123456789")
    assert without_secrets(line) == kept
