"""The expected values are model-labelled, and the files were read while the segmenter was written."""

import pytest

from benchmarks.documents import expectations, score
from tests.steps import needs_shared

pytestmark = needs_shared

TARGETS = {"probe": 0.97, "title": 0.95, "date": 0.95, "number": 0.95, "absent": 1, "refused": 1}


@pytest.fixture(scope="module")
def checks():
    return [check for expected in expectations() for check in score(expected)]


@pytest.mark.parametrize(("measure", "target"), TARGETS.items())
def test_the_shared_documents_meet_their_targets(checks, measure, target):
    made = [check for check in checks if check.measure == measure]
    missed = [check for check in made if not check.passed]
    assert 1 - len(missed) / len(made) >= target, missed
