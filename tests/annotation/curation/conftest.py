import pytest

from annotation.corpus.models import Document
from tests.papers import as_page, opinion
from tests.steps import load, write_codebook


@pytest.fixture
def document(client, project, cast):
    """A web page of five units in a project with a codebook. The manager is signed in."""
    load(project, as_page(opinion()), "意见.html")
    write_codebook(project, cast.manager)
    client.force_login(cast.manager)
    return Document.objects.get()
