"""What a figure allows one to conclude, and how to say it."""

from collections.abc import Mapping
from typing import Any

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

RELIABLE, TENTATIVE = 0.8, 0.667  # Krippendorff's lines
MIN_UNITS, MIN_TELLING = 30, 10  # with fewer, a bootstrap interval is too narrow to be trusted


class Verdict(models.TextChoices):
    RELIABLE = "reliable", gettext_lazy("Reliable")
    TENTATIVE = "tentative", gettext_lazy("Good for tentative conclusions")
    UNCERTAIN = "uncertain", gettext_lazy("Not yet shown to be reliable")
    UNRELIABLE = "unreliable", gettext_lazy("Not reliable")
    TOO_LITTLE = "too_little", gettext_lazy("Too little to tell")


def verdict_of(units: int, telling_units: int, interval: tuple[float, float] | None) -> Verdict:
    if interval is None or units < MIN_UNITS or telling_units < MIN_TELLING:
        return Verdict.TOO_LITTLE
    low, high = interval
    if low >= TENTATIVE:
        return Verdict.RELIABLE if low >= RELIABLE else Verdict.TENTATIVE
    return Verdict.UNCERTAIN if high >= TENTATIVE else Verdict.UNRELIABLE


def why_undefined(units: int) -> str:
    if units:
        return _("All answers are the same, so agreement cannot be told from chance.")
    return _("No unit has independent answers from two people.")


def advice(figure: Mapping[str, Any]) -> str:
    if figure["verdict"] != Verdict.TOO_LITTLE:
        return {
            Verdict.RELIABLE: _("The whole interval is at or above 0.800, the usual line for reliable data."),
            Verdict.TENTATIVE: _(
                "The whole interval is at or above 0.667, but firm conclusions need it at or above 0.800."
            ),
            Verdict.UNCERTAIN: _(
                "The interval lies on both sides of 0.667, the least that is usually accepted. More shared "
                "units will narrow it, and clearer definitions may raise it."
            ),
            Verdict.UNRELIABLE: _(
                "The whole interval is below 0.667, the least that is usually accepted. Discuss the units "
                "that people differ on, sharpen the definitions, and measure again in a calibration round."
            ),
        }[figure["verdict"]]
    if figure["units"] >= MIN_UNITS:
        cause = _("Fewer than %d shared units got anything but the commonest answer.") % MIN_TELLING
    else:
        cause = _("It takes at least %d shared units to tell.") % MIN_UNITS
    return " ".join([cause, _("Have more units labelled twice, or hold a calibration round.")])


def for_a_paper(report: Mapping[str, Any]) -> str | None:
    if report["low"] is None:
        return None
    sentence = _(
        "%(coders)d coders independently coded %(units)d units, each unit by at least two of them. Before "
        "any adjudication, Krippendorff's alpha was %(alpha).3f (%(distance)s; 95%% bootstrap interval "
        "%(low).3f to %(high).3f), and Holsti's coefficient %(holsti).3f."
    ) % {**report, "distance": _("MASI distance") if report["distance"] == "masi" else _("nominal")}
    if report["verdict"] == Verdict.TOO_LITTLE:
        return " ".join(
            [sentence, _("These are too few units, or too few that vary, to judge reliability by.")]
        )
    return sentence
