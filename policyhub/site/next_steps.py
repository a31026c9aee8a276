"""What someone can usefully do next in a project, the most useful first."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from django.db.models import Count, Exists, OuterRef, Q
from django.utils.translation import gettext as _

from annotation.codebooks.locking import corpus_lock
from annotation.codebooks.models import Codebook
from annotation.coding import own_work, plan, sample
from annotation.coding.items import awaiting_others, count_states
from annotation.coding.models import Answer, Assignment, Item, Reason
from annotation.corpus.models import Import
from annotation.exchange.batches import outer_names
from annotation.harvest import harvesting
from annotation.review import conflicts, doubts
from modeling.models import live_version
from policyhub.core.access import Member
from policyhub.core.models import ACTIVE_STATES, User

SMALL_SAMPLE = 50  # a model is tested on no fewer


class Step(NamedTuple):
    title: str
    words: str
    button: str = ""
    page: str = ""
    query: dict[str, Any] = {}
    arguments: tuple[int, ...] = ()  # of the page, after the project


def before_labelling(member: Member, units: int, codebook: Codebook | None) -> list[Step]:
    bringing = Q(lock__in=[corpus_lock(member.project), harvesting.LOCK], state__in=ACTIVE_STATES)
    if not units and member.project.jobs.filter(bringing).exists():
        return [Step(_("The units are on their way"), _("This page updates by itself."))]
    if not member.is_manager and not (units and codebook):
        return [Step(_("Nothing to label yet"), _("A manager must first import texts and make a codebook."))]
    if not units and (
        waiting := member.project.imports.filter(state=Import.State.HIDDEN).order_by("pk").last()
    ):
        words = _("These files are uploaded, but not imported yet: %s.") % ", ".join(outer_names(waiting)[:3])
        return [Step(_("Finish the import"), words, _("Continue"), "import", arguments=(waiting.pk,))]
    if not units:
        words = _(
            "Upload PDF, Word or web pages, a table with a text in each row, or fetch them from the web."
        )
        return [Step(_("Bring in your texts"), words, _("Import files"), "upload")]
    if codebook:
        return []
    words = _("It is easiest to correct units and metadata before anyone has labelled them.")
    return [
        Step(
            _("Make a codebook"),
            _("It holds the labels that units can get."),
            _("Make a codebook"),
            "codebook",
        ),
        Step(_("Check how the documents were split"), words, _("Documents"), "documents"),
    ]


class Labelling:
    """A codebook's state, as one member sees it."""

    def __init__(self, member: Member, codebook: Codebook) -> None:
        self.member, self.codebook = member, codebook
        self.counts, self.live = count_states(codebook), live_version(codebook)

    @cached_property
    def sampled(self) -> dict[str, int]:
        members = sample.members(self.codebook)
        is_final = Q(state=Item.State.FINAL)
        return members.aggregate(final=Count("pk", filter=is_final), unresolved=Count("pk", filter=~is_final))

    def steps(self) -> Iterator[Step]:
        assigned = own_work.assigned(self.member.user).filter(codebook=self.codebook, done=False).count()
        if assigned:
            yield _to_label(
                _("Units assigned to you: %(count)s. They come first.") % {"count": f"{assigned:,}"}
            )
        if self.member.is_reviewer:
            yield from self._settling()
        if not assigned:
            yield from self._open_queue()
        if self.member.is_reviewer:
            yield from chain(self._calibrating(), self._agreeing(), self._learning(), self._reporting())

    def _settling(self) -> Iterator[Step]:
        facts = {"disputed": self.counts["disputed"], "flagged": conflicts.flagged(self.codebook).count()}
        if any(facts.values()):
            words = _(
                "Disputed: %(disputed)d. Flagged: %(flagged)d. A disputed unit counts only once it is "
                "decided."
            )
            yield Step(_("Settle conflicts and flags"), words % facts, _("Review"), "adjudicate")

    def _open_queue(self) -> Iterator[Step]:
        counts, awaiting = self.counts, awaiting_others(self.codebook).count()
        if counts["total"] and not sample.waiting_in_random_order(self.codebook).exists():
            if not counts["disputed"]:
                yield Step(_("Every unit is labelled"), _("The report counts them all."))
            elif not self.member.is_reviewer:
                yield Step(
                    _("Only disputed units are left"), _("A reviewer's decision settles each of them.")
                )
            return
        if awaiting and awaiting == counts["open"]:
            words = _(
                "They are labelled more than once, to measure agreement, and are final when the last answer "
                "is in."
            )
            yield _to_label(words)._replace(title=_("The remaining units wait for a further person"))
        else:
            yield _to_label(self._what_comes())
        if awaiting and self.member.is_manager:
            words = _(
                "They have no final answer until a colleague labels them too. If nobody will, change the "
                "plan."
            )
            yield Step(
                _("Units that wait for a second person: %d") % awaiting, words, _("Work plan"), "rounds"
            )

    def _what_comes(self) -> str:
        if queued := sample.topping_up(self.codebook).count():
            return _("Random units come next, for the report's intervals: %d.") % queued
        if self.counts["total"] and not self.counts["open"]:
            return _("Labels were added, so units that were answered before are asked again.")
        if self.live:
            return _(
                "The model puts the units that it can learn most from first, and learns again as you go."
            )
        return _("Units come in random order until a model has ranked them.")

    def _calibrating(self) -> Iterator[Step]:
        to_do = Assignment.objects.filter(codebook=self.codebook, done=False, round__kind=Reason.CALIBRATION)
        others = to_do.exclude(annotator=self.member.user).exclude(item__state=Item.State.RETIRED)
        if self.member.is_manager and (first := others.select_related("round").order_by("round").first()):
            people = User.objects.filter(pk__in=others.filter(round=first.round).values("annotator"))
            words = _("It waits for: %s.") % ", ".join(each.display_name for each in people[:5])
            yield Step(
                _("Follow the calibration round"),
                words,
                _("Calibration"),
                "round",
                arguments=(first.round_id,),
            )

    def _agreeing(self) -> Iterator[Step]:
        answers = Answer.objects.filter(item__codebook=self.codebook)
        others = Answer.objects.filter(item=OuterRef("item")).exclude(annotator=OuterRef("annotator"))
        if answers.filter(Exists(others)).exists():
            words = _("See how far people agree, and which labels they confuse.")
            yield Step(_("Check the agreement"), words, _("Agreement"), "agreement")
        elif self.member.is_manager and plan.people(self.codebook).count() < 2:
            words = _("A paper must show that two people label alike.")
            yield Step(_("Invite a colleague"), words, _("Team"), "team")
        elif self.member.is_manager and not self.codebook.rounds.exists():
            words = _("Everyone labels the same few dozen units, which shows where the codebook is unclear.")
            yield Step(_("Hold a calibration round"), words, _("Calibration"), "new-calibrate-round")

    def _learning(self) -> Iterator[Step]:
        if doubted := doubts.waiting(self.codebook).count():
            words = _("The model disputes these final answers. Confirm or correct each.")
            yield Step(
                f"{_('Likely mistakes')} {doubted}", words, _("Review"), "adjudicate", {"below": "inf"}
            )
        if self.member.is_manager and self.live and self.live.scores:
            scores = " / ".join(f"{each['macro_f1']:.2f}" for each in self.live.scores)
            words = _("Its macro F1 is %s. Its page says whether more labels still pay.") % scores
            yield Step(_("Check the model"), words, _("Model"), "model")

    def _reporting(self) -> Iterator[Step]:
        if not (final := self.counts["final"]):
            return
        words = _("Shares, trends, networks and priorities, each with what it rests on.")
        if final < self.counts["total"] and self.sampled["final"] < min(SMALL_SAMPLE, final):
            words = _("Intervals rest on the random sample, which is still small. The report can queue more.")
            if self.member.is_manager and final > 10 * SMALL_SAMPLE:
                words += " " + _(
                    "If imported labels were drawn by chance, import that table again and say so."
                )
        yield Step(_("Read the report"), words, _("See the chart"), "report")
        if self.member.is_manager:
            saved = self.codebook.reports.order_by("pk").last()
            words = (
                _("The latest: %s") % saved.title
                if saved
                else _("As Word, HTML and Excel, with its methods.")
            )
            yield Step(_("Save a report"), words, _("Saved reports"), "saved-reports")


def _to_label(words: str) -> Step:
    return Step(_("Label units"), words, _("Start labelling"), "workbench")
