"""The part of the corpus that a model learns from: a search of the units, in the form of its address."""

from typing import TYPE_CHECKING
from urllib.parse import urlencode

from django.http import QueryDict
from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from annotation.coding.models import Item
from annotation.corpus.description import FIELD_NAMES
from annotation.corpus.models import UnitQuerySet
from annotation.review.searching import FIELD_FILTERS, UnitSearchForm
from policyhub.core.errors import Refusal
from policyhub.core.forms import errors_in

if TYPE_CHECKING:
    from numpy.typing import NDArray

MIN_LABELLED = 20


def _search(codebook: Codebook, part: str) -> UnitSearchForm:
    form = UnitSearchForm(codebook.project, codebook, QueryDict(part))
    if not form.is_valid():
        raise Refusal(_("The part to learn from cannot be found: %s") % errors_in(form))
    return form


def units_in(codebook: Codebook, part: str) -> UnitQuerySet:
    """It refuses a part that is too small, whose model would take the place of a better one."""
    search = _search(codebook, part)
    if (labelled := search.units(Item.State.FINAL).count()) < MIN_LABELLED:
        search.refuse_unknown_fields()
        message = _(
            "A part to learn from needs %(least)d units with a final answer, and this has %(count)d: %(part)s"
        )
        raise Refusal(message % {"least": MIN_LABELLED, "count": labelled, "part": in_words(part)})
    return search.units("")


def contains(codebook: Codebook, part: str, unit_ids: "NDArray") -> "NDArray":
    import numpy as np  # the pages need none

    if not part:
        return np.ones(len(unit_ids), dtype=bool)
    return np.isin(unit_ids, np.fromiter(units_in(codebook, part).values_list("pk", flat=True), np.int64))


def part_of(codebook: Codebook, search: str) -> str:
    asked = _search(codebook, search).cleaned_data
    if asked["label"]:
        raise Refusal(
            _("A model must see all labels to learn them. Choose its part by words, dates or fields.")
        )
    if part := urlencode({name: value for name, value in asked.items() if value and name != "state"}):
        units_in(codebook, part)
    return part


def in_words(part: str) -> str:
    asked = QueryDict(part)
    names = {"q": _("Words"), "first": _("From"), "last": _("To")}
    conditions = [f"{title}: {asked[name]}" for name, title in names.items() if name in asked]
    for place in FIELD_FILTERS:
        if field := asked.get(f"field{place}"):
            conditions.append(f"{FIELD_NAMES.get(field, field)}: {asked.get(f'value{place}', '–')}")
    return "; ".join(conditions)
