"""Tokens for the API. They are long and random, so a plain hash guards them, and finds them in one read."""

import hashlib
import secrets
from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from policyhub.core.database import writing
from policyhub.core.errors import Refusal
from policyhub.core.models import Token, User

PREFIX = "policyhub_"  # for scanners of leaked secrets, and for the log's filter
MAX_TOKENS = 50
USE_NOTED_EVERY = timedelta(minutes=5)


def issue(user: User, name: str) -> str:
    """Returns the secret, which is stored nowhere."""
    if user.tokens.count() >= MAX_TOKENS:
        raise Refusal(_("You can have at most %d tokens. Revoke one first.") % MAX_TOKENS)
    if user.tokens.filter(name=name).exists():
        raise Refusal(_("The name “%s” is taken.") % name)
    secret = PREFIX + secrets.token_hex(24)
    user.tokens.create(name=name, digest=_digest(secret), ending=secret[-4:])
    return secret


def holder(secret: str) -> User | None:
    token = Token.objects.select_related("user").filter(digest=_digest(secret), user__is_active=True).first()
    if token is None:
        return None
    if token.used_at is None or timezone.now() - token.used_at > USE_NOTED_EVERY:
        with writing():
            Token.objects.filter(pk=token.pk).update(used_at=timezone.now())
    return token.user


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
