from dataclasses import dataclass, field

from annotation.corpus.dates import Order


@dataclass(frozen=True)
class Options:
    """How an import's files are to be read. Stored with the import."""

    split: bool = False
    random_sample: bool = False
    codebook: str = ""
    dimension: str = ""  # the one that the plain `labels` column answers
    encoding: str = ""
    sheet: str = ""
    date_order: Order | None = None
    columns: dict[str, str] = field(default_factory=dict)  # a role for each column name
