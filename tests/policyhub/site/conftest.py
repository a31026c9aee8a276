import pytest

from tests.stacks import running


@pytest.fixture(params=["sqlite", "postgresql"])
def stack(request, tmp_path):
    with running(request.param, tmp_path / "home") as started:
        yield started


@pytest.fixture
def team_stack(tmp_path):
    with running("postgresql", tmp_path / "home") as started:
        yield started
