"""How long work will take, in words."""

import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from django.utils.translation import gettext as _

from modeling.learners.recipes import LLM, Recipe
from policyhub.core.jobs.run import Run

if TYPE_CHECKING:
    from modeling.learners.finetuning.fitting import FineTuning

SETTLED_SECONDS = 20  # before which the pace says little


def duration(seconds: float) -> str:
    if seconds < 60:
        return _("under a minute")
    if seconds < 5400:
        return _("about %d min") % math.ceil(seconds / 60)
    return _("about %.1f h") % (seconds / 3600)


def expectation(recipe: Recipe, plan: dict[str, Any]) -> str:
    if recipe.name == LLM:
        return _("Requests to the language model: %d.") % int(plan["requests"])
    if recipe.is_fine_tuned:
        facts = {"time": duration(plan["seconds"]), "device": plan["device"]}
        return _("Expected time: %(time)s, on %(device)s.") % facts
    if plan["summarising"]:
        return _("Expected time of the summaries: %s.") % duration(plan["summarising"])
    return _("It takes seconds, or a few minutes for a large corpus.")


def timed(run: Run, tuning: "FineTuning") -> tuple[float, float]:
    """`FineTuning.timed`, saying at each stage what is waited for."""
    encoder = tuning.recipe.encoder
    run.progress(0, _("Loading %s. The first time it is fetched, which takes some minutes.") % encoder)
    examples = len(tuning.windows)  # this loads it
    run.progress(0, _("Timing a few steps. Examples: %d.") % examples)
    return tuning.timed()


class Countdown:
    """Progress with the time that is left: by the plan at first, and then by the pace so far."""

    def __init__(self, run: Run, planned: float | None) -> None:
        self._run, self._planned = run, planned
        self._since, self._start, self._last = time.monotonic(), 0.0, 0.0

    def step(self, start: float, end: float, words: Callable[[], str]) -> Callable[[float], None]:
        return lambda done: self.show(start + (end - start) * done, words())

    def show(self, done: float, words: str) -> None:
        now = time.monotonic()
        if self._last == self._start and done - self._last > 0.02:  # a resumed run skips what was done
            self._since, self._start = now, done
        self._last, left = done, self._planned and self._planned * (1 - done)
        if now - self._since > SETTLED_SECONDS and done > self._start:
            left = (now - self._since) / (done - self._start) * (1 - done)
        self._run.progress(
            done, _("%(step)s. Left: %(time)s") % {"step": words, "time": duration(left)} if left else words
        )
