from dataclasses import dataclass, field

from django.utils.translation import gettext_lazy as _

from annotation.corpus.dates import Order
from annotation.exchange.separators import BETWEEN_LABELS, BETWEEN_LEVELS
from policyhub.core.errors import Refusal

METHODS = {
    "headings": _("At its headings"),
    "paragraphs": _("Into paragraphs"),
    "sentences": _("Into sentences"),
    "windows": _("Into windows of 512 characters, overlapping by 15%"),
}


@dataclass(frozen=True)
class Options:
    """How an import's files are to be read. Stored with the import."""

    split: bool = False
    method: str = "headings"  # how documents are split
    keep_copies: bool = False
    random_sample: bool = False
    codebook: str = ""
    new_codebook: str = ""  # the name of one that the labels are to make
    dimension: str = ""  # the one that the plain `labels` column answers
    coders: str | None = None  # `coders.MEMBERS` or `coders.OTHERS`, for rows with no stamp
    encoding: str = ""
    label_separator: str = ""  # besides |
    level_separator: str = ""  # besides >
    sheet: str = ""
    date_order: Order | None = None
    columns: dict[str, str] = field(default_factory=dict)  # a role for each column name

    def __post_init__(self) -> None:
        for mark, known in (self.label_separator, BETWEEN_LABELS), (self.level_separator, BETWEEN_LEVELS):
            if mark and mark not in known:
                raise Refusal(
                    _("“%(mark)s” cannot be that separator. These can: %(known)s")
                    % {"mark": mark, "known": " ".join(known)}
                )
        if self.label_separator and self.label_separator == self.level_separator:
            raise Refusal(
                str(_("One mark cannot separate both labels and levels. Choose another for one of them."))
            )
