"""What the readers of all table formats share."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils.translation import gettext as _

from policyhub.core.errors import Refusal

MAX_FILE_MB = 500

Line = tuple[int, list[str]]  # the row's number as a spreadsheet or an editor shows it, and its cells


class Merged(str):
    """The value of a merged cell, in a row below its first."""


def refuse_row(number: int, cause: object) -> Refusal:
    return Refusal(_("Row %(row)d: %(cause)s") % {"row": number, "cause": cause})


@contextmanager
def refusals_in_row(number: int) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise refuse_row(number, refusal) from refusal


@contextmanager
def refusals_naming(file_name: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"{file_name}: {refusal}") from refusal


def check_size(size: int) -> None:
    if size > MAX_FILE_MB * 2**20:
        raise Refusal(_("The file holds more than %d MB, which is the limit. Divide it.") % MAX_FILE_MB)
