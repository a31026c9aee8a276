"""Read a PDF file's paragraphs."""

import threading

from django.utils.translation import gettext as _

from annotation.corpus.segmenter.source import Line, Source
from policyhub.core.errors import Refusal

MAX_PAGES = 2000
_PDFIUM = threading.Lock()


def read_pdf(data: bytes) -> Source:
    import pypdfium2

    with _PDFIUM:
        try:
            with pypdfium2.PdfDocument(data) as document:
                if len(document) > MAX_PAGES:
                    raise Refusal(_("This PDF has more than %d pages. Divide it.") % MAX_PAGES)
                text = "\n".join(page.get_textpage().get_text_range() for page in document)
        except pypdfium2.PdfiumError as error:
            raise Refusal(_("This PDF is damaged or needs a password.")) from error
    if not text.strip():
        raise Refusal(_("This PDF is a scan with no text. Run it through text recognition (OCR)."))
    return Source([Line(line.strip()) for line in text.splitlines() if line.strip()])
