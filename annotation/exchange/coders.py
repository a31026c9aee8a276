"""Who a table's `coder` is: a member, or an account that stands for someone outside."""

from collections.abc import Container

from django.db.models import Q
from django.utils.translation import gettext as _

from annotation.coding.models import Answer
from annotation.corpus.text import fold
from policyhub.core.errors import Refusal
from policyhub.core.models import Project, User

MEMBERS, OTHERS = "members", "others"
IMPORTED = " (imported)"


def placeholder(project: Project, name: str) -> User:
    """It cannot sign in, and the colon keeps its username apart from any person's."""
    defaults = {"first_name": name, "is_active": False, "password": "!"}
    return User.objects.get_or_create(username=f"{project.pk}:{name}", defaults=defaults)[0]


def is_placeholder(user: User) -> bool:
    return ":" in user.username


def name_among(user: User, usernames: Container[str]) -> str:
    """No two of these accounts have the same."""
    return (
        user.first_name + IMPORTED * (user.first_name in usernames) if is_placeholder(user) else user.username
    )


class Roster:
    """A project's people, past and present, and its imported coders."""

    def __init__(self, project: Project) -> None:
        answered = Answer.objects.filter(item__codebook__project=project).values("annotator").distinct()
        related = Q(pk__in=project.memberships.values("user")) | Q(pk__in=answered) | Q(is_superuser=True)
        self.accounts = User.objects.filter(related).in_bulk()
        self._usernames = {user.username: user for user in self.accounts.values()}
        self._people = [user for user in self.accounts.values() if not is_placeholder(user)]
        self._project = project

    def name(self, user: User) -> str:
        """For a `coder` cell."""
        return name_among(user, self._usernames)

    def is_called(self, user: User, name: str) -> bool:
        return fold(name) in map(fold, [user.username, user.display_name, user.first_name + IMPORTED])

    def member(self, name: str) -> User | None:
        found = [user for user in self._people if user.username == name] or [
            user for user in self._people if self.is_called(user, name)
        ]
        return found[0] if len(found) == 1 else None

    def outsider(self, name: str) -> User | None:
        return self._usernames.get(f"{self._project.pk}:{name}")


def counted_twice(name: str) -> Refusal:
    message = _(
        "“%s” is the name of a member and of an imported coder, and both would answer this unit. If they are "
        "two people, say so (--coders others). If they are one, import a member's answers as their own "
        "(--coders members), unless they are already here under the imported name."
    )
    return Refusal(message % name)
