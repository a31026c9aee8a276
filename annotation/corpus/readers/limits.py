"""How large a document may be."""

from django.utils.translation import gettext as _

from policyhub.core.errors import Refusal

MB = 2**20
MAX_DOCUMENT_MB = 100
MAX_TEXT_LENGTH = 5_000_000
MAX_LINES = 500_000
MAX_PAGE_TAGS = 1_000_000
MAX_PAGE_NESTING = 2048  # libxml2's own


def check_length(length: int, lines: int = 0) -> None:
    if length > MAX_TEXT_LENGTH or lines > MAX_LINES:
        raise Refusal(
            _("The text is past the limit of %(length)s characters and %(lines)s lines. Divide it.")
            % {"length": f"{MAX_TEXT_LENGTH:,}", "lines": f"{MAX_LINES:,}"}
        )
