import re
from typing import Any

from django import forms
from django.utils.text import Truncator
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotation.corpus.text import clean, fold
from annotation.exchange.options import METHODS
from annotation.harvest.addresses import (
    MAX_ADDRESS_LENGTH,
    host_of,
    identity,
    literal_address,
    normalize,
    reachable,
)
from annotation.harvest.limits import MAX_GIVEN, MAX_LISTING_PAGES, MAX_WORDS
from annotation.harvest.plans import PAGE_MARK, Plan
from policyhub.core.errors import Refusal

ERRORS_SHOWN = 5

_NO_SCHEME = re.compile(r"[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:[/?]|$)")
_SCHEME = re.compile(r"(?<![\w=/%])https?://", re.IGNORECASE | re.ASCII)
_MARK = re.compile(r"\{page\}|%7Bpage%7D|｛page｝", re.IGNORECASE)


def checked(text: str, base: str = "") -> str:
    """An address as people type it. What can be refused without looking up a name is refused at once."""
    try:
        url = normalize(f"https://{text}" if not base and _NO_SCHEME.match(text) else text, base)
        if literal := literal_address(host_of(url)):
            reachable(host_of(url), [literal])
    except Refusal as refusal:
        raise forms.ValidationError(str(refusal)) from refusal
    return url


class WordsField(forms.CharField):
    """Spaces part Chinese words, but belong to an English phrase."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        parts = re.split(r"[,，、;；|\n]|(?<=[\u3400-\u9fff])\s|\s(?=[\u3400-\u9fff])", super().clean(value))
        words = list(dict.fromkeys(clean(part) for part in parts if fold(part)))
        if len(words) > MAX_WORDS:
            raise forms.ValidationError(gettext("Give no more than %d words.") % MAX_WORDS)
        return words


class AddressesField(forms.CharField):
    widget = forms.Textarea(attrs={"rows": 10, "wrap": "off", "spellcheck": "false"})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        given = [
            (number, text)
            for number, line in enumerate(super().clean(value).splitlines(), 1)
            for text in _addresses_in(line)
        ]
        if not given:
            raise forms.ValidationError(self.error_messages["required"])
        if len(given) > MAX_GIVEN:
            raise forms.ValidationError(
                gettext("A harvest takes %d addresses at most. Divide the list.") % MAX_GIVEN
            )
        urls: dict[str, str] = {}
        errors = []
        for number, text in given:
            try:
                url = checked(text)
                urls.setdefault(identity(url), url)
            except forms.ValidationError as error:
                details = {"line": number, "text": Truncator(text).chars(60), "cause": error.messages[0]}
                errors.append(gettext("Line %(line)d, %(text)s: %(cause)s") % details)
        if errors:
            raise forms.ValidationError(errors[:ERRORS_SHOWN])
        return list(urls.values())


def _addresses_in(line: str) -> list[str]:
    """A line that was copied from a table may have a title or a date beside its address."""
    starts = [match.start() for match in _SCHEME.finditer(line)] or [0]
    pieces = [line[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    texts = [piece.strip().partition("\t")[0].strip(" ,;，；。、\"'<>“”\ufeff\u200b") for piece in pieces]
    return [text for text in texts if text]


class PlanForm(forms.Form):
    method = forms.ChoiceField(label=_("Split each document"), choices=METHODS)

    def plan(self) -> Plan:
        return Plan(**self.cleaned_data)


class AddressesForm(PlanForm):
    addresses = AddressesField(
        label=_("Addresses"), help_text=_("One on each line: web pages, or PDF or Word files."), strip=False
    )
    field_order = ["addresses", "method"]


class ListingForm(PlanForm):
    listing = forms.CharField(
        label=_("Address of the listing's first page"),
        max_length=MAX_ADDRESS_LENGTH,
        widget=forms.TextInput({"placeholder": "https://www.example.org/zhengce/index.html"}),
    )
    pattern = forms.CharField(
        label=_("Pattern of its further pages"),
        help_text=_("Open the second page, and put {page} in place of its number: index_{page}.html"),
        max_length=MAX_ADDRESS_LENGTH,
        required=False,
    )
    first = forms.IntegerField(label=_("From number"), min_value=0, max_value=10**6, required=False)
    last = forms.IntegerField(label=_("To number"), min_value=0, max_value=10**6, required=False)
    follow = forms.BooleanField(
        label=_("With no pattern, follow the “next page” link"), required=False, initial=True
    )
    words = WordsField(
        label=_("Title words"),
        help_text=_("A title needs one of them. Part them with commas. With none, every entry is fetched."),
        max_length=5000,
        required=False,
    )
    without = WordsField(
        label=_("Words that exclude a title"),
        help_text=_("Such as 解读, 图解, 征求意见."),
        max_length=5000,
        required=False,
    )
    field_order = ["listing", "pattern", "first", "last", "follow", "words", "without", "method"]

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if self.errors:
            return values
        listing, pattern = (_MARK.sub(PAGE_MARK, values[name]) for name in ("listing", "pattern"))
        first, last = 1 if values["first"] is None else values["first"], values["last"]
        if PAGE_MARK in listing:  # its first page has a number too
            whole = f"https://{listing}" if _NO_SCHEME.match(listing) else listing
            listing, pattern = listing.replace(PAGE_MARK, str(first)), pattern or whole
        try:
            listing = checked(listing)
        except forms.ValidationError as error:
            raise forms.ValidationError({"listing": error}) from error
        if _NO_SCHEME.match(pattern) and "/" in pattern:  # a host, not a name such as list.jsp?page=
            pattern = f"//{pattern}"
        if pattern:
            _check_paging(listing, pattern, first, last)
        elif last is not None:
            raise forms.ValidationError({"pattern": gettext("Give the pattern that the numbers go into.")})
        paging = {"first": first, "last": last, "follow": False} if pattern else {"first": 1, "last": 1}
        return values | {"listing": listing, "pattern": pattern} | paging


def _check_paging(listing: str, pattern: str, first: int, last: int | None) -> None:
    if PAGE_MARK not in pattern:
        raise forms.ValidationError({"pattern": gettext("Put {page} where the page's number goes.")})
    if PAGE_MARK in pattern.partition("#")[2]:
        message = gettext("What follows a # is read by a script, and never sent to the site.")
        raise forms.ValidationError({"pattern": message})
    if last is None or last < first:
        raise forms.ValidationError({"last": gettext("Give the last page's number, %d or more.") % first})
    if last - first >= MAX_LISTING_PAGES:
        message = gettext("No more than %d pages of a listing are read.") % MAX_LISTING_PAGES
        raise forms.ValidationError({"last": message})
    try:
        for number in range(first, last + 1):
            checked(pattern.replace(PAGE_MARK, str(number)), listing)
    except forms.ValidationError as error:
        raise forms.ValidationError({"pattern": error}) from error
