"""How people get in: the first administrator's link, invitations to a project, and password resets."""

from axes.utils import reset as reset_attempts
from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import ValidationError
from django.dispatch import Signal
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _

from policyhub.core import audit
from policyhub.core.access import Member
from policyhub.core.database import writing
from policyhub.core.errors import Refusal
from policyhub.core.models import Membership, Role, User

member_removed = Signal()  # with `membership`


def setup_token() -> str | None:
    """The secret that makes the first administrator; None once there is one."""
    if User.objects.filter(is_superuser=True).exists():
        return None
    return salted_hmac("first-administrator", "", algorithm="sha256").hexdigest()[:40]


def invitation_path(inviter: User, user: User) -> str | None:
    """Where a new user sets a password. Whoever holds it owns the account, so few may see it."""
    if user.has_usable_password() or not (inviter.is_superuser or user.invited_by_id == inviter.pk):
        return None
    return password_path(user)


def password_path(user: User) -> str:
    """It works until the password is changed, or its owner signs in."""
    user_code = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("join", args=[user_code, default_token_generator.make_token(user)])


def after_reset(user: User) -> None:
    """Whoever had the old password may have made tokens with it."""
    reset_attempts(username=user.username)
    user.tokens.all().delete()


def set_role(manager: Member, username: str, role: Role, may_change: bool) -> User:
    """Add someone to the project, making their account if it is new, or change their role."""
    with writing():
        user = User.objects.filter(username__iexact=User.normalize_username(username)).first()
        user = user or _new_account(username, manager.user)
        is_member = manager.project.memberships.filter(user=user).exists()
        if is_member and not may_change:
            raise Refusal(_("“%s” is a member already. Change their role in the list.") % user.username)
        if not is_member and not user.has_usable_password() and user.invited_by != manager.user:
            # Their inviter holds the link to the account, and would get into this project with it.
            if not manager.user.is_superuser:
                raise Refusal(_("Someone else has invited “%s”. Add them once they have joined.") % username)
            user.invited_by = manager.user
            user.set_unusable_password()  # a new random one, which voids that link
            user.save()
        _refuse_own_account(manager, user)
        Membership.objects.update_or_create(project=manager.project, user=user, defaults={"role": role})
        audit.record(manager.project, manager.user, audit.Action.ROLE, user.username, role.label)
    return user


def remove_member(manager: Member, membership: Membership) -> None:
    """Their answers stay."""
    _refuse_own_account(manager, membership.user)
    with writing():
        member_removed.send(Membership, membership=membership)
        membership.delete()
        audit.record(manager.project, manager.user, audit.Action.REMOVAL, membership.user.username)


def _refuse_own_account(manager: Member, user: User) -> None:
    if user == manager.user:
        raise Refusal(_("Your own role can only be changed by another manager."))


def _new_account(username: str, inviter: User) -> User:
    user = User(username=username, invited_by=inviter)
    user.set_unusable_password()
    try:
        user.full_clean()
    except ValidationError as error:
        raise Refusal(
            _("A username takes Chinese characters, letters, digits and @ . + - _, but no spaces.")
        ) from error
    user.save()
    return user
