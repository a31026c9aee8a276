"""The part of the corpus that a model learns from: a search of the units, in the form of its address."""

from urllib.parse import urlencode

from django.http import QueryDict
from django.utils.translation import gettext as _

from annotation.codebooks.models import Codebook
from annotation.corpus.description import FIELD_NAMES
from annotation.review.searching import FIELD_FILTERS, UnitSearchForm
from policyhub.core.errors import Refusal


def search_of(codebook: Codebook, part: str) -> UnitSearchForm:
    form = UnitSearchForm(codebook.project, codebook, QueryDict(part))
    if not form.is_valid():
        problems = " ".join(str(error) for errors in form.errors.values() for error in errors)
        raise Refusal(_("The part to learn from cannot be found: %s") % problems)
    return form


def part_of(codebook: Codebook, search: str) -> str:
    """Only words, dates and fields. Choosing by the answer would teach the model nothing true."""
    asked = search_of(codebook, search).cleaned_data
    return urlencode(
        {name: value for name, value in asked.items() if value and name not in ("label", "state")}
    )


def in_words(part: str) -> str:
    asked = QueryDict(part)
    names = {"q": _("Words"), "first": _("From"), "last": _("To")}
    conditions = [f"{title}: {asked[name]}" for name, title in names.items() if name in asked]
    for place in FIELD_FILTERS:
        if field := asked.get(f"field{place}"):
            conditions.append(f"{FIELD_NAMES.get(field, field)}: {asked.get(f'value{place}', '–')}")
    return "; ".join(conditions)
