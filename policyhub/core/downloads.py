from collections.abc import Iterable

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header


def csv_download(name: str, chunks: Iterable[bytes]) -> StreamingHttpResponse:
    attachment = {"Content-Disposition": content_disposition_header(True, f"{name}.csv")}
    return StreamingHttpResponse(chunks, content_type="text/csv; charset=utf-8", headers=attachment)
