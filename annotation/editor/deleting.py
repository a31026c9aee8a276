from django.db.models import Q
from django.utils.translation import gettext as _

from annotation.codebooks.locking import between_jobs
from annotation.codebooks.models import Codebook
from annotation.coding.models import Answer, Decision, Flag, Lease
from annotation.corpus.models import Document
from policyhub.core.errors import Refusal
from policyhub.core.models import Job


def has_work(codebook: Codebook) -> bool:
    """Also for units that no longer count, but for their imported labels, which their files still hold."""
    if Lease.objects.filter(item__codebook=codebook, lent=True).exists():
        return True
    withdrawn = Q(batch__isnull=False, item__unit__document__state=Document.State.SCREENED)
    return Flag.objects.filter(item__codebook=codebook).exists() or any(
        kind.objects.filter(~withdrawn, item__codebook=codebook).exists() for kind in (Answer, Decision)
    )


def delete_codebook(codebook: Codebook) -> None:
    """For one that was made by mistake."""
    with between_jobs(codebook.project):
        if has_work(codebook):
            raise Refusal(_("Someone has worked with this codebook, so it cannot be deleted."))
        waiting = Job.objects.filter(project=codebook.project, state=Job.State.QUEUED)
        waiting.filter(arguments__codebook_id=codebook.pk).delete()
        codebook.delete()
