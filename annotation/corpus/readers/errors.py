from django.utils.translation import gettext as _

from annotation.corpus.segmenter.source import Source
from policyhub.core.errors import Refusal


class OnlyAttachments(Refusal):
    """A page with no text of its own. `source` has what it states about the files that it points to."""

    def __init__(self, source: Source) -> None:
        super().__init__(
            _("The page only points to an attachment. Download the attachment, and import that.")
        )
        self.source = source
