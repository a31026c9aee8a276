"""The codebooks that come with PolicyHub. Their translations, definitions and examples are model-written."""

import csv
from importlib.resources import files
from typing import NamedTuple

from django.utils.translation import gettext_lazy as _

from annotation.codebooks.models import Codebook
from annotation.codebooks.sheets import Sheet, read_sheet
from policyhub.core.languages import speaks_chinese


class Starter(NamedTuple):
    name: object
    summary: object
    scope: str


STARTERS = {
    "instruments": Starter(
        _("Instruments"),
        _("14 policy instruments on the supply, demand and environment sides, after Rothwell and Zegveld."),
        Codebook.Scope.PASSAGES,
    ),
    "topics": Starter(
        _("State Council topics"),
        _("The 22 topics and 121 subtopics under which the State Council publishes. One label each."),
        Codebook.Scope.DOCUMENTS,
    ),
    "power-tasks": Starter(
        _("Power-system tasks"),
        _("20 tasks from the action plan for a new-type power system. At most three labels each."),
        Codebook.Scope.PASSAGES,
    ),
}


def sheet_of(starter: str) -> Sheet:
    """Its file is an ordinary sheet, but for columns such as `label:zh` that come once for each language."""
    text = files(__name__).joinpath(f"{starter}.csv").read_text(encoding="utf-8")
    header, *rows = csv.reader(text.splitlines())
    own, other = (":zh", ":en") if speaks_chinese() else (":en", ":zh")
    names = ["second_name" if name == f"label{other}" else name.removesuffix(own) for name in header]
    return read_sheet(names, enumerate(rows, 2))
