import re

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from policyhub.core import accounts
from policyhub.core.accounts import password_path
from policyhub.core.models import Role, User
from tests.running import PASSWORD

NEW_ACCOUNT = {"username": "founder", "password1": PASSWORD, "password2": PASSWORD}
TEAM = "/projects/health/team/"


def invitations(page):
    return re.findall(r"http://testserver(/join/[^<]+)", page.text)


def test_the_first_administrator_needs_the_link_and_uses_it_up(client, db):
    link = f"/setup/{accounts.setup_token()}/"
    assert client.post("/setup/guess/", NEW_ACCOUNT).status_code == 404
    assert client.post(link, NEW_ACCOUNT | {"password1": "1234", "password2": "1234"}).status_code == 200
    assert not User.objects.exists()
    assert client.post(link, NEW_ACCOUNT).url == "/"
    assert client.post(link, NEW_ACCOUNT | {"username": "second"}).status_code == 404
    assert User.objects.get().is_superuser


def test_an_invited_user_sets_a_password_once(client, cast):
    client.force_login(cast.manager)
    [link] = invitations(client.post(TEAM, {"username": "标注员", "role": Role.ANNOTATOR}, follow=True))
    client.logout()
    page = client.post(
        client.get(link).url, {"new_password1": PASSWORD, "new_password2": PASSWORD}, follow=True
    )
    assert "Health policy" in page.text
    assert "no longer works" in client.get(link, follow=True).text


def test_another_projects_manager_cannot_take_over_an_account(client, cast):
    client.force_login(cast.manager)
    client.post(TEAM, {"username": "invited", "role": Role.MANAGER})
    client.force_login(cast.outsider)
    for username in "INVITED", "reviewer":
        page = client.post(
            "/projects/other/team/", {"username": username, "role": Role.ANNOTATOR}, follow=True
        )
        assert invitations(page) == []
    assert not cast.other.memberships.filter(user__username="invited").exists()


def test_an_administrator_who_adds_an_invited_user_elsewhere_voids_the_first_link(client, cast):
    client.force_login(cast.manager)
    [link] = invitations(client.post(TEAM, {"username": "invited", "role": Role.ANNOTATOR}, follow=True))
    client.force_login(cast.admin)
    client.post("/projects/other/team/", {"username": "invited", "role": Role.MANAGER})
    client.force_login(cast.manager)
    assert invitations(client.get(TEAM)) == []
    assert "no longer works" in client.get(link, follow=True).text


def test_a_manager_changes_others_roles_but_cannot_lock_themselves_out(client, cast):
    client.force_login(cast.manager)
    client.post(TEAM, {"username": "ann", "role": Role.REVIEWER, "change": ""})
    assert "a member already" in client.post(TEAM, {"username": "ann", "role": Role.ANNOTATOR}).text
    client.post(TEAM, {"username": "manager", "role": Role.ANNOTATOR, "change": ""})
    client.post(f"{TEAM}{cast.manager.memberships.get().pk}/remove/")
    assert (cast.ann.memberships.get().role, cast.manager.memberships.get().role) == (
        Role.REVIEWER,
        Role.MANAGER,
    )


def test_signing_in_leads_nowhere_outside_the_site(client, cast):
    assert client.post("/sign-in/?next=//example.invalid/", {"username": "ann", "password": "ann"}).url == "/"


def test_only_an_administrator_resets_a_password_and_the_old_sign_in_ends(client, cast):
    address, elsewhere = f"{TEAM}{cast.ann.memberships.get().pk}/password/", Client()
    elsewhere.force_login(cast.ann)
    client.force_login(cast.manager)
    assert client.get(address).status_code == 403
    client.force_login(cast.admin)
    [link] = invitations(client.get(address))
    client.logout()
    assert elsewhere.get("/").status_code == 200
    client.post(client.get(link).url, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert client.post("/sign-in/", {"username": "ann", "password": PASSWORD}).status_code == 302
    assert elsewhere.get("/").status_code == 302
    assert "no longer works" in client.get(link, follow=True).text


def test_wrong_passwords_lock_that_name_at_that_address_until_a_new_one_is_set(client, cast, caplog):
    def sign_in(name, password, address="127.0.0.1"):
        return client.post("/sign-in/", {"username": name, "password": password}, REMOTE_ADDR=address)

    assert [sign_in("ann", "a-wrong-guess").status_code for _try in range(11)] == [200] * 9 + [429] * 2
    assert "Wait 15 minutes" in sign_in("ann", "ann").text and "a-wrong-guess" not in caplog.text
    assert not any("a-wrong-guess" in each.post_data for each in AccessAttempt.objects.all())
    assert sign_in("bo", "bo").status_code == sign_in("ann", "ann", "127.0.0.2").status_code == 302
    client.logout()
    cast.ann.refresh_from_db()
    client.post(
        client.get(password_path(cast.ann)).url, {"new_password1": PASSWORD, "new_password2": PASSWORD}
    )
    assert sign_in("ann", PASSWORD).status_code == 302


def test_a_sign_in_ends_when_it_expires_or_the_account_is_closed(client, cast):
    for end in (
        lambda: Session.objects.update(expire_date=timezone.now()),
        lambda: User.objects.filter(pk=cast.ann.pk).update(is_active=False),
    ):
        client.force_login(cast.ann, settings.PASSWORD_BACKEND)
        assert client.get("/").status_code == 200
        end()
        assert client.get("/").url.startswith("/sign-in/")
