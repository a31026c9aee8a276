from django.utils.translation import gettext as _

from annotation.codebooks.locking import between_jobs
from annotation.codebooks.models import Codebook
from annotation.coding.models import Answer, Decision, Flag, Lease
from policyhub.core.errors import Refusal
from policyhub.core.models import Job


def has_work(codebook: Codebook) -> bool:
    """Also for units that no longer count."""
    if Lease.objects.filter(item__codebook=codebook, lent=True).exists():
        return True
    return any(kind.objects.filter(item__codebook=codebook).exists() for kind in (Answer, Decision, Flag))


def delete_codebook(codebook: Codebook) -> None:
    """For one that was made by mistake."""
    with between_jobs(codebook.project):
        if has_work(codebook):
            raise Refusal(_("Someone has worked with this codebook, so it cannot be deleted."))
        waiting = Job.objects.filter(project=codebook.project, state=Job.State.QUEUED)
        waiting.filter(arguments__codebook_id=codebook.pk).delete()
        codebook.delete()
