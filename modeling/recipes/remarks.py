"""What a user must know of a run's result, in words."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

MAX_UNKNOWN = 0.2  # of the tokens


def remarks(facts: dict[str, Any]) -> Iterator[str]:
    """From a plan, or from a version's `data`."""
    counted = {
        "cut_off": _("Units that were cut off: %s."),
        "windowed": _("Units read in windows: %s."),
        "rare": _("Labels left out, as they have too few examples: %s."),
        "unpredicted": _("Units with no prediction: %s."),
    }
    yield from (words % facts[name] for name, words in counted.items() if facts.get(name))
    if facts.get("left"):
        yield _("Left to the quick model: %s.") % ", ".join(facts["left"])
    if warning := script_warning(facts):
        yield warning


def script_warning(facts: dict[str, Any]) -> str:
    if facts.get("unknown", 0) <= MAX_UNKNOWN:
        return ""
    words = _("The encoder does not know %d%% of the texts' tokens. Take one that knows their language.")
    return words % round(100 * float(facts["unknown"]))
