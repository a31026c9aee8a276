from types import SimpleNamespace

from annotation.coding.models import Lease
from annotation.coding.pacing import in_batches
from tests.steps import load, plain_units, take_next, write_codebook


def test_batches_are_small_while_someone_labels_and_not_for_a_workbook_that_is_out(project, cast):
    def sizes(**more):
        batches = list(
            in_batches(SimpleNamespace(progress=lambda *said: None), range(25), "", (0, 1), 2, **more)
        )
        assert [value for batch in batches for value in batch] == list(range(25))
        return max(map(len, batches))

    load(project, plain_units(1))
    assert (sizes(), sizes(grows=True)) == (2, 20)
    take_next(write_codebook(project, cast.manager), cast.ann)
    assert sizes(grows=True) == 2
    Lease.objects.update(lent=True)
    assert sizes(grows=True) == 20
