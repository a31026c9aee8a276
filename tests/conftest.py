import shutil
from types import SimpleNamespace

import pytest
from django.conf import settings

from annotation.codebooks.scheme import cached_scheme
from annotation.coding.models import Queue
from policyhub.core.models import Membership, Project, Role, User


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"db", "transactional_db"} & {*item.fixturenames} or item.get_closest_marker("django_db"):
            item.add_marker("database")


@pytest.fixture(autouse=True)
def _fresh_state():
    """Ids are used again after each test's rollback, so nothing keyed by them may survive."""
    cached_scheme.cache_clear()
    for folder in (
        "models",
        "embeddings",
        "broker",
        "cache",
        "reports",
        "drafts",
        "replies",
        "archives",
        "downloads",
        "harvests",
        "originals",
        "alive",
    ):
        shutil.rmtree(settings.HOME / folder, ignore_errors=True)
    (settings.HOME / "broker" / "control").mkdir(parents=True)


@pytest.fixture(autouse=True)
def _no_double_coding(monkeypatch):
    """Unless a test asks for it, as chance would decide which units are final."""
    monkeypatch.setattr(Queue._meta.get_field("double_percent"), "_get_default", lambda: 0)


@pytest.fixture
def project(db):
    return Project.objects.create(name="health", title="Health policy")


@pytest.fixture
def cast(project):
    """A manager, a reviewer and two annotators; an outsider who manages another project; an administrator."""
    roles = {"manager": Role.MANAGER, "reviewer": Role.REVIEWER, "ann": Role.ANNOTATOR, "bo": Role.ANNOTATOR}
    people = {name: User.objects.create_user(name, password=name) for name in [*roles, "outsider"]}
    for name, role in roles.items():
        Membership.objects.create(project=project, user=people[name], role=role)
    other = Project.objects.create(name="other", title="Another project")
    Membership.objects.create(project=other, user=people["outsider"], role=Role.MANAGER)
    return SimpleNamespace(
        **people, admin=User.objects.create_superuser("admin", password="admin"), other=other
    )
