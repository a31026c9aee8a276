import re

from django.db import connection

from policyhub.core import accounts, tokens
from policyhub.core.models import Token
from tests.policyhub.site.api.calling import Caller
from tests.running import PASSWORD


def status(client, secret):
    return client.get("/api/v1/projects/", headers={"Authorization": f"Bearer {secret}"}).status_code


def test_a_token_is_shown_once_stored_hashed_and_revoked_by_its_owner_alone(client, cast):
    client.force_login(cast.ann)
    secret = re.search(r"policyhub_\w{48}", client.post("/tokens/", {"name": "笔记本"}).text)[0]
    assert secret not in client.get("/tokens/").text
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM core_token")
        assert secret[10:-4] not in str(cursor.fetchall())
    assert (status(client, secret), status(client, Token.objects.get().digest)) == (200, 401)
    assert Token.objects.get().used_at
    for person, expected in (cast.admin, 200), (cast.ann, 401):
        client.force_login(person)
        client.post("/tokens/", {"revoke": Token.objects.get().pk})
        assert status(client, secret) == expected


def test_a_session_does_not_open_the_api_nor_a_token_the_pages(client, cast):
    client.force_login(cast.admin)
    assert client.get("/api/v1/projects/").status_code == 401
    assert Caller(cast.admin).client.get("/tokens/").url.startswith("/sign-in/")


def test_a_password_reset_revokes_tokens(client, cast):
    secret = tokens.issue(cast.ann, "old")
    form = client.get(accounts.password_path(cast.ann)).url
    client.post(form, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert status(client, secret) == 401
